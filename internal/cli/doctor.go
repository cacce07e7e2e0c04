package cli

import (
	"context"
	"fmt"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type doctorCmd struct{ remote }

func (*doctorCmd) Run(ctx context.Context, c *client) error {
	response, err := c.admin.RunChecks(ctx, &v1.RunChecksRequest{})
	if err != nil {
		return err
	}
	var rows [][]string
	var failed int
	for _, check := range response.GetChecks() {
		rows = append(rows, []string{word(check.GetStatus()), check.GetName(), check.GetDetail()})
		if check.GetMend() != "" {
			rows = append(rows, []string{"", "", "To mend: " + check.GetMend()})
		}
		if check.GetStatus() == v1.CheckStatus_CHECK_STATUS_FAILED {
			failed++
		}
	}
	c.show(response, func() { c.table("", rows) })
	if failed > 0 {
		return fmt.Errorf("%s failed", webhook.Count(failed, "check", "checks"))
	}
	return nil
}
