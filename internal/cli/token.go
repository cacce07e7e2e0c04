package cli

import (
	"context"
	"fmt"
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
	Name   string             `arg:"" help:"Whose it is. The audit log shows this name."`
	Role   enumValue[v1.Role] `required:"" placeholder:"ROLE" predictor:"role" help:"producer (sends), viewer (reads) or operator (does everything)."`
	Tenant string             `placeholder:"NAME" help:"Confine it to this tenant."`
	TTL    *time.Duration     `aliases:"expires-in" placeholder:"DURATION" help:"Have it expire after this long, such as 90d."`
}

func (cmd *tokenCreateCmd) Run(ctx context.Context, c *client) error {
	request := &v1.CreateTokenRequest{Name: cmd.Name, Role: cmd.Role.value, Tenant: cmd.Tenant}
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
	columns: "NAME ROLE TENANT CREATED REVOKED EXPIRES",
	none:    "There are no tokens, so the API asks for none.",
	row: func(t *v1.Token) []string {
		return []string{t.GetName(), word(t.GetRole()), t.GetTenant(), stamp(t.GetCreatedAt()), stamp(t.GetRevokedAt()), stamp(t.GetExpiresAt())}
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
