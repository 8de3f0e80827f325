//go:build orrery_checks

package store

// Checked is whether accesses are reported to Group.OnUse as they happen.
const Checked = true
