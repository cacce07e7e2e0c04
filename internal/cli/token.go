package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type tokenCmds struct {
	Create tokenCreateCmd `cmd:"" help:"Make a bearer token. From the first one on, every call needs one."`
	List   tokenListCmd   `cmd:"" help:"List the tokens."`
	Revoke tokenRevokeCmd `cmd:"" help:"Make a token useless."`
	remote
}

type tokenCreateCmd struct {
	Name       string             `arg:"" help:"Whose it is. The audit log shows this name."`
	Role       enumValue[v1.Role] `required:"" placeholder:"ROLE" predictor:"role" help:"producer (sends), viewer (reads), responder (reads and mends), portal (acts for tenants) or operator (does everything)."`
	Tenant     string             `placeholder:"NAME" help:"Confine it to this tenant."`
	Team       []string           `placeholder:"NAME" help:"Let a responder act only on this team's things. Repeatable."`
	NoPayloads bool               `help:"Withhold payloads and receivers' answers from a viewer or a responder."`
	NoSend     bool               `help:"Let a tenant's operator do all but send events."`
	TTL        *time.Duration     `aliases:"expires-in" placeholder:"DURATION" help:"Have it expire after this long, such as 90d."`
}

func (cmd *tokenCreateCmd) Run(ctx context.Context, c *client) error {
	request := &v1.CreateTokenRequest{Name: cmd.Name, Role: cmd.Role.value, Tenant: cmd.Tenant, Teams: cmd.Team, NoPayloads: cmd.NoPayloads, NoSend: cmd.NoSend}
	if cmd.TTL != nil {
		request.Ttl = durationpb.New(*cmd.TTL)
	}
	response, err := c.admin.CreateToken(ctx, request)
	if warning := response.GetWarning(); warning != "" {
		c.notef("Warning: %s.", warning)
	}
	until := when(cmd.TTL != nil, " It expires at "+stamp(response.GetToken().GetExpiresAt())+".")
	return c.reveal(response, err, fmt.Sprintf("Created the %s token %s, for HOOKGOV_TOKEN.%s", word(cmd.Role.value), cmd.Name, until), response.GetSecret())
}

type tokenListCmd struct{}

var tokenListing = listing[*v1.Token]{
	columns: "NAME ROLE TENANT CREATED REVOKED EXPIRES LIMITS LAST-USED FROM",
	none:    "There are no tokens, so the API asks for none.",
	row: func(t *v1.Token) []string {
		limits := join(",", strings.Join(t.GetTeams(), ","), when(t.GetNoPayloads(), "no-payloads"), when(t.GetNoSend(), "no-send"))
		return []string{
			t.GetName(), word(t.GetRole()), t.GetTenant(), stamp(t.GetCreatedAt()), stamp(t.GetRevokedAt()), stamp(t.GetExpiresAt()),
			limits, stamp(t.GetLastUsedAt()), t.GetLastUsedFrom(),
		}
	},
}

func (*tokenListCmd) Run(ctx context.Context, c *client) error {
	response, err := c.admin.ListTokens(ctx, &v1.ListTokensRequest{})
	return c.answer(response, err, func() { tokenListing.print(c.console, response.GetTokens()) })
}

type tokenRevokeCmd struct {
	Name string `arg:"" help:"The token's name."`
}

func (cmd *tokenRevokeCmd) Run(ctx context.Context, c *client) error {
	response, err := c.admin.RevokeToken(ctx, &v1.RevokeTokenRequest{Name: cmd.Name})
	return c.tell(response, err, "Revoked the token %s.", cmd.Name)
}
