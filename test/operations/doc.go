// Package operations tests what is done to an installation: backup, upgrade,
// scale-out and deployment.
package operations
