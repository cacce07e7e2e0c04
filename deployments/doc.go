// Package deployments holds the files that deploy and monitor hookgov. Its only
// Go code is their tests.
package deployments
