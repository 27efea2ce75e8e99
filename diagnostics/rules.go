package diagnostics

// Thresholds say when the rules on runs speak. A zero field takes its default.
type Thresholds struct {
	_ [0]func()
}

// Rules returns the built-in rules: exit codes, out-of-memory errors, then those on runs.
func Rules(Thresholds) []Rule {
	return []Rule{RuleFunc(examineExits), RuleFunc(examineOOMs)}
}
