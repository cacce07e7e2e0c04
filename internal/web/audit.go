package web

import (
	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// auditPage is the log of who did what.
type auditPage struct {
	*visit
	Entries  []*v1.AuditEntry
	NextPage string
	Searched bool
}

func (v *visit) listAudit() error {
	page := auditPage{visit: v, Searched: v.r.URL.RawQuery != ""}
	if err := page.search(); err != nil && !v.refused(err) {
		return err
	}
	return v.render(v.auditTitle(), "audit.html", page)
}

func (v *visit) auditTitle() string {
	if v.Staff() {
		return "Audit"
	}
	return "Activity"
}

func (p *auditPage) search() error {
	since, until, err := p.typedPeriod()
	if err != nil {
		return err
	}
	listed, err := v1.NewAdminServiceClient(p.api.As(p.Reader)).ListAuditEntries(p.ctx, &v1.ListAuditEntriesRequest{
		Endpoint: p.Typed("endpoint"), Tenant: p.Typed("tenant"), Actor: p.Typed("actor"), Since: since, Until: until,
		PageSize: pageSize, PageToken: p.Typed("page"),
	})
	p.Entries = listed.GetEntries()
	p.NextPage = listed.GetNextPageToken()
	return err
}
