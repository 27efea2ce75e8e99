package tuner

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

const (
	maxPolicyID  = 50
	policyPrefix = "sparktune-"
	policyDigest = 8 // hexadecimal digits
)

var notInPolicyID = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// PolicyID names the cluster's own autoscaling policy. Importing a policy overwrites any of that name, so
// no two clusters share one. A name that is too long for Dataproc, or has other characters than it
// allows, is shortened and ends in a hash.
func (c *Cluster) PolicyID() string {
	id := policyPrefix + notInPolicyID.ReplaceAllString(c.Name, "-")
	if id == policyPrefix+c.Name && len(id) <= maxPolicyID && id == strings.TrimRight(id, "-_") {
		return id
	}
	digest := sha256.Sum256([]byte(c.Name))
	return id[:min(len(id), maxPolicyID-policyDigest-1)] + "-" + hex.EncodeToString(digest[:])[:policyDigest]
}
