package sparktune

// A File is one file of an output folder. Packages that render files return these, and package output writes them.
type File struct {
	Name       string // relative to the folder, with forward slashes
	Data       []byte
	Executable bool
}
