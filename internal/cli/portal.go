package cli

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type portalCmds struct {
	Link portalLinkCmd `cmd:"" help:"Make a short-lived link that signs a customer in, once."`
	remote
}

type portalLinkCmd struct {
	Tenant    string         `arg:"" help:"Whose endpoints and deliveries it shows."`
	TTL       *time.Duration `placeholder:"DURATION" help:"End the link and its session after this long, up to 24h. Without it, they last 10m and 12h."`
	ReadOnly  bool           `help:"Let it look, and change nothing."`
	User      string         `placeholder:"NAME" help:"Who it is for, as the audit log should name them."`
	Page      string         `placeholder:"PATH" help:"Open this page, such as deliveries?status=failed."`
	ReturnURL string         `name:"return-url" placeholder:"URL" help:"The page of your app to which an ended session, and the tenant's mails, lead."`
}

func (cmd *portalLinkCmd) Run(ctx context.Context, c *client) error {
	request := &v1.CreatePortalLinkRequest{Tenant: cmd.Tenant, ReadOnly: cmd.ReadOnly, User: cmd.User, Page: cmd.Page, ReturnUrl: cmd.ReturnURL}
	if cmd.TTL != nil {
		request.Ttl = durationpb.New(*cmd.TTL)
	}
	response, err := c.admin.CreatePortalLink(ctx, request)
	return c.answer(response, err, func() {
		c.warnOf(response.GetWarning())
		c.notef("This link works once, until %s:", stamp(response.GetExpiresAt()))
		c.printf("%s", response.GetUrl())
	})
}
