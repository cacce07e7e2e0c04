package webhook

// Role is what a token may do.
type Role string

// The roles.
const (
	Producer Role = "producer"
	Viewer   Role = "viewer"
	Operator Role = "operator"
)

// Caller is who makes a request.
type Caller struct {
	Name string
	Role Role
	// Tenant, if set, is the only one whose things the caller can reach.
	Tenant string
}

// Sees reports whether the caller can reach a tenant's things.
func (c Caller) Sees(tenant string) bool { return c.Tenant == "" || c.Tenant == tenant }

// Scope returns the tenant that a request is about: the one that it names, or
// the caller's own.
func (c Caller) Scope(named string) (string, error) {
	if named == "" {
		return c.Tenant, nil
	}
	if !c.Sees(named) {
		return "", Reject(NotPermitted, "tenant", "this token is bound to the tenant %q; name that one, or none", c.Tenant)
	}
	return named, CheckTenant(named)
}
