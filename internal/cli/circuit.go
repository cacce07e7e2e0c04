package cli

import (
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type circuitCmds struct {
	List      circuitListCmd `cmd:"" help:"List the circuits."`
	ForceOpen forceOpenCmd   `cmd:"" help:"Hold an endpoint's deliveries until its circuit is released."`
	Release   releaseCmd     `cmd:"" help:"End a forced or tripped opening."`
	remote
}

type circuitListCmd struct{ paging }

var circuitListing = listing[*v1.Circuit]{
	columns: "ENDPOINT STATE FAILURES NEXT-PROBE LAST-SUCCESS",
	none:    "There are no endpoints, and so no circuits.",
	row: func(circuit *v1.Circuit) []string {
		return []string{
			circuit.GetEndpoint(), word(circuit.GetState()) + when(circuit.GetForced(), " (forced)"), itoa(circuit.GetFailures()),
			relative(circuit.GetProbeAt(), time.Now()), relative(circuit.GetLastSuccessAt(), time.Now()),
		}
	},
}

func (cmd *circuitListCmd) Run(ctx context.Context, c *client) error {
	return circuitListing.printPages(c, cmd.paging, func(size int32, token string) (page, []*v1.Circuit, error) {
		response, err := c.circuits.ListCircuits(ctx, &v1.ListCircuitsRequest{PageSize: size, PageToken: token})
		return response, response.GetCircuits(), err
	})
}

type forceOpenCmd struct{ named }

func (cmd *forceOpenCmd) Run(ctx context.Context, c *client) error {
	response, err := c.circuits.ForceOpenCircuit(ctx, &v1.ForceOpenCircuitRequest{Endpoint: cmd.Name})
	return c.tell(response, err, "The circuit of %s is forced open. Its deliveries are held until `hookgov circuit release %[1]s`.", cmd.Name)
}

type releaseCmd struct{ named }

func (cmd *releaseCmd) Run(ctx context.Context, c *client) error {
	response, err := c.circuits.ReleaseCircuit(ctx, &v1.ReleaseCircuitRequest{Endpoint: cmd.Name})
	return c.tell(response, err, "The circuit of %s is released, and now %s.", cmd.Name, word(response.GetCircuit().GetState()))
}
