package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sparktune/sparktune/catalog"
	"github.com/sparktune/sparktune/tuner"
)

func pageProperties(properties map[string]string) []string {
	keys := slices.Sorted(maps.Keys(properties))
	for i, key := range keys {
		keys[i] = key + "=" + properties[key]
	}
	return keys
}

// pagePropertiesFile keeps each property on its line, as Java reads them.
func pagePropertiesFile(properties []string) string {
	lines := make([]string, len(properties))
	for i, line := range properties {
		if lines[i] = line; strings.ContainsAny(line, "\\\r\n") {
			lines[i] = strings.NewReplacer(`\`, `\\`, "\r", `\r`, "\n", `\n`).Replace(line)
		}
	}
	return strings.Join(lines, "\n")
}

// pageGcloudList joins items with commas or, if one holds a comma, with another separator in gcloud's ^#^ form.
func pageGcloudList(items []string) (string, bool) {
	all := strings.Join(items, "")
	if !strings.Contains(all, ",") && !strings.HasPrefix(all, "^") {
		return strings.Join(items, ","), true
	}
	for _, separator := range []string{"#", "~", "|", "@", ";"} {
		if !strings.Contains(all, separator) {
			return "^" + separator + "^" + strings.Join(items, separator), true
		}
	}
	return "", false
}

func pageRecipeChoices(c *tuner.Cluster) []pageChoice {
	choices := make([]pageChoice, len(c.Recipes))
	for i, r := range c.Recipes {
		properties := pageProperties(r.Spark)
		choices[i] = pageChoice{Name: r.Name, Snippets: []pageSnippet{{"Properties file", pagePropertiesFile(properties)}}}
		if list, ok := pageGcloudList(properties); ok {
			choices[i].Snippets = append(choices[i].Snippets, pageSnippet{"Flag for gcloud dataproc jobs submit", pageFlag("properties", list)})
		}
	}
	return choices
}

func (p *page) createFlags(c *tuner.Cluster) string {
	groups := c.Groups()
	flags := []string{pageFlag("region", p.Region), pageFlag("image-version", p.Image)}
	for i, role := range []string{"master", "worker", "secondary-worker"} {
		g := groups[i]
		if i < 2 {
			flags = append(flags, pageFlag(role+"-machine-type", g.Name))
		} else {
			if g.Count+c.Policy.Max.Secondary == 0 {
				break
			}
			flags = append(flags, pageFlag(role+"-type", map[bool]string{true: "spot", false: "non-preemptible"}[g.Purchase == catalog.Spot]))
			if g.Name != c.Workers.Name {
				flags = append(flags, pageFlag(role+"-machine-types", "type="+g.Name))
			}
		}
		flags = append(flags, pageFlag("num-"+role+"s", strconv.Itoa(g.Count)),
			pageFlag(role+"-boot-disk-type", string(g.Disk.Type)), pageFlag(role+"-boot-disk-size", strconv.Itoa(g.Disk.GB)+"GB"))
		if g.Disk.LocalSSDs > 0 {
			flags = append(flags, pageFlag("num-"+role+"-local-ssds", strconv.Itoa(g.Disk.LocalSSDs)))
		}
	}
	return strings.Join(flags, " \\\n")
}

// pageFlag spells a flag for a POSIX shell. Machine types can come from the user's file, so a value may need quotes.
func pageFlag(name, value string) string {
	if strings.Trim(value, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.,=") != "" {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--" + name + "=" + value
}
