// Package repotest holds the tests of the repository as a whole: its imports, its pages and its installation.
package repotest
