package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sparktune/sparktune"
	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/cost"
	"github.com/sparktune/sparktune/tuner"
)

var (
	clusterPattern  = regexp.MustCompile(`^[a-z]([a-z0-9-]{0,49}[a-z0-9])?$`)
	wordPattern     = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]*$`) // images, machine types and disk types
	propertyPattern = regexp.MustCompile(`^spark\.[A-Za-z0-9._-]+$`)
)

// fault says why the cluster cannot be exported, or returns "". A result may come from an edited file
// or from a caller's own code, so nothing in it is taken on trust.
func (f *fleet) fault(c *tuner.Cluster, sold *catalog.Catalog) (sparktune.Code, string) {
	if fault := cmp.Or(recipesFault(c.Recipes), executorFault(c)); fault != "" || f.Format == Properties {
		return codeBadPlan, fault
	}
	if !clusterPattern.MatchString(c.Name) {
		return codeBadName, "Dataproc takes only names of at most 51 lowercase letters, digits and hyphens, with a letter first and no hyphen last"
	}
	if !wordPattern.MatchString(f.Image) {
		return codeBadPlan, fmt.Sprintf("%q is not a Dataproc image", f.Image)
	}
	if fault := shapeFault(c.Shape); fault != "" {
		return codeBadPlan, fault
	}
	if c.Node.Memory < 1 || c.Node.VCores < 1 {
		return codeBadPlan, "the plan does not say what YARN gets of a worker; tune again"
	}
	if actual, known := sold.Machine(c.Workers.Name); known && c.Node.Memory > actual.Memory {
		return codeBadPlan, fmt.Sprintf("the plan gives YARN %d MiB of a worker, and %s has only %d; check the machine table and tune again",
			c.Node.Memory, actual.Name, actual.Memory)
	}
	return codeBadPlan, policyFault(c.Policy, c.Size())
}

// executorFault finds a job that YARN would refuse at submission.
func executorFault(c *tuner.Cluster) string {
	for _, r := range c.Recipes {
		if r.Executor != (catalog.Executor{}) && c.Node.Holds(r.Executor) == 0 {
			return fmt.Sprintf("recipe %q would not start on %s: %s; tune again", r.Name, c.Workers.Name, c.Node.Explain(r.Executor))
		}
	}
	return ""
}

func shapeFault(s cost.Shape) string {
	groups := s.Groups()
	for _, g := range groups {
		if !wordPattern.MatchString(g.Name) {
			return fmt.Sprintf("%q is not a machine type", g.Name)
		}
		if !wordPattern.MatchString(string(g.Disk.Type)) || g.Disk.GB < 1 || g.Disk.LocalSSDs < 0 {
			return fmt.Sprintf("%d GB of %q with %d local SSDs is not a disk", g.Disk.GB, g.Disk.Type, g.Disk.LocalSSDs)
		}
	}
	switch {
	case s.Master.Count != 1 && s.Master.Count != 3:
		return fmt.Sprintf("a cluster has 1 or 3 masters, not %d", s.Master.Count)
	case s.Master.Purchase != catalog.OnDemand || s.Workers.Purchase != catalog.OnDemand:
		return "only secondary workers can be spot machines"
	case s.Secondary.Purchase != catalog.OnDemand && s.Secondary.Purchase != catalog.Spot:
		return fmt.Sprintf("secondary workers are on demand or spot, not %q", s.Secondary.Purchase)
	case groups[2].Name != s.Workers.Name:
		return "secondary workers must be of the primary workers' type"
	}
	return ""
}

func policyFault(p cost.Policy, size cost.Size) string {
	const (
		leastCooldown = sparktune.Millis(2 * time.Minute / time.Millisecond)
		day           = sparktune.Millis(24 * time.Hour / time.Millisecond)
	)
	switch {
	case p.Min.Primary < 2 || p.Min.Secondary < 0 || !p.Holds(size):
		return fmt.Sprintf("its autoscaling policy allows %d to %d primary and %d to %d secondary workers; it must hold the plan's %d and %d, and keep at least 2",
			p.Min.Primary, p.Max.Primary, p.Min.Secondary, p.Max.Secondary, size.Primary, size.Secondary)
	case p.Cooldown < leastCooldown || p.Cooldown > day || p.Decommission < 0 || p.Decommission > day:
		return "its autoscaling policy needs a cooldown of 2 minutes to a day, and a decommission timeout of at most a day"
	case !(p.ScaleUpFactor >= 0 && p.ScaleUpFactor <= 1 && p.ScaleDownFactor >= 0 && p.ScaleDownFactor <= 1):
		return "its autoscaling policy needs factors from 0 to 1"
	}
	return ""
}

func recipesFault(recipes []tuner.Recipe) string {
	seen := map[string]bool{}
	for _, r := range recipes {
		// Terraform normalises its keys, so it would merge two spellings of one accented name.
		key := norm.NFC.String(r.Name)
		switch {
		case !utf8.ValidString(r.Name):
			return fmt.Sprintf("the name of recipe %q is not UTF-8", r.Name)
		case seen[key]:
			return fmt.Sprintf("it has several recipes named %q", key)
		case len(r.Spark) == 0:
			return fmt.Sprintf("recipe %q has no Spark properties", r.Name)
		}
		seen[key] = true
		for _, name := range slices.Sorted(maps.Keys(r.Spark)) {
			if value := r.Spark[name]; !propertyPattern.MatchString(name) || !staysText(value) {
				return fmt.Sprintf("recipe %q sets %q to %q: want a key that starts with spark., and printable text without { or outer spaces", r.Name, name, value)
			}
		}
	}
	return ""
}

// staysText reports whether a property's value reaches the job unchanged. No quoting stops Spark from
// expanding ${…} and trimming spaces, or Airflow from expanding {{…}}.
func staysText(value string) bool {
	return utf8.ValidString(value) && value == strings.TrimSpace(value) && norm.NFC.IsNormalString(value) &&
		!strings.ContainsFunc(value, func(r rune) bool { return r == '{' || !strconv.IsPrint(r) })
}
