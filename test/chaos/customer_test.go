//go:build integration

package chaos

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

// customer pauses and resumes its endpoint, with a token that is bound to its tenant.
type customer struct {
	apis            []*rig.Service
	endpoint, token string
	random          *rand.Rand
	toggles         []toggle
}

func (f *fleet) newCustomer(endpoint string, random *rand.Rand) *customer {
	tenant := tenantOf(endpoint)
	request := &hookgovv1.CreateTokenRequest{Name: tenant, Role: hookgovv1.Role_ROLE_OPERATOR, Tenant: tenant}
	created, err := hookgovv1.NewAdminServiceClient(f.apis[0].Conn).CreateToken(f.t.Context(), request)
	require.NoError(f.t, err)
	return &customer{apis: f.apis, endpoint: endpoint, token: created.GetSecret(), random: random}
}

// dither leaves the endpoint resumed. Some of its pauses outlast a critical delivery's deadline.
func (c *customer) dither(ctx, stop context.Context) {
	for stop.Err() == nil {
		rest(stop, c.random, time.Second, 5*time.Second)
		c.insist(ctx, true)
		rest(stop, c.random, 2*time.Second, 10*time.Second)
		c.insist(ctx, false)
	}
}

// insist repeats a call, at the next API process, until it is answered.
func (c *customer) insist(ctx context.Context, pauses bool) {
	ctx, cancel := context.WithTimeout(ctx, rig.Patience)
	defer cancel()
	for turn := c.random.IntN(len(c.apis)); ctx.Err() == nil; turn++ {
		began := time.Now()
		err := c.call(ctx, c.apis[turn%len(c.apis)], pauses)
		c.toggles = append(c.toggles, toggle{span: span{began, time.Now()}, endpoint: c.endpoint, pauses: pauses, answered: err == nil})
		if err == nil {
			return
		}
		time.Sleep(resendAfter)
	}
}

func (c *customer) call(ctx context.Context, api *rig.Service, pauses bool) error {
	ctx = rig.As(ctx, c.token)
	if pauses {
		_, err := api.Endpoints.PauseEndpoint(ctx, &hookgovv1.PauseEndpointRequest{Name: c.endpoint, Reason: "a deploy"})
		return err
	}
	_, err := api.Endpoints.ResumeEndpoint(ctx, &hookgovv1.ResumeEndpointRequest{Name: c.endpoint})
	return err
}
