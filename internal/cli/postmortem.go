package cli

import (
	"context"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type postMortemCmds struct {
	List   postMortemListCmd   `cmd:"" help:"List the post-mortems that are due."`
	Draft  postMortemDraftCmd  `cmd:"" help:"Print an incident's post-mortem in Markdown, from the facts."`
	Submit postMortemSubmitCmd `cmd:"" help:"Record the finished document's link, which ends the reminders."`
	remote
}

type postMortemListCmd struct {
	Submitted bool `aliases:"include-submitted,all" help:"List the submitted ones too."`
}

var postMortemListing = listing[*v1.PostMortem]{
	columns: "INCIDENT ENDPOINT STATE BREACHED DUE BY LINK",
	none:    "No post-mortem is due.",
	row: func(p *v1.PostMortem) []string {
		state, due := "due", stampAndRelative(p.GetDueAt(), time.Now())
		switch {
		case p.GetLink() != "":
			state, due = "submitted", stamp(p.GetDueAt())
		case p.GetOverdue():
			state = "overdue"
		}
		return []string{itoa(p.GetIncidentId()), p.GetEndpoint(), state, stamp(p.GetBreachedAt()), due, p.GetSubmittedBy(), p.GetLink()}
	},
}

func (cmd *postMortemListCmd) Run(ctx context.Context, c *client) error {
	response, err := c.incidents.ListPostMortems(ctx, &v1.ListPostMortemsRequest{IncludeSubmitted: cmd.Submitted})
	return c.answer(response, err, func() { postMortemListing.print(c.console, response.GetPostMortems()) })
}

type postMortemDraftCmd struct{ numbered }

func (cmd *postMortemDraftCmd) Run(ctx context.Context, c *client) error {
	response, err := c.incidents.DraftPostMortem(ctx, &v1.DraftPostMortemRequest{IncidentId: int64(cmd.ID)})
	return c.answer(response, err, func() { c.printLines("", response.GetMarkdown()) })
}

type postMortemSubmitCmd struct {
	numbered
	Link string `arg:"" help:"The document's http or https URL."`
}

func (cmd *postMortemSubmitCmd) Run(ctx context.Context, c *client) error {
	response, err := c.incidents.SubmitPostMortem(ctx, &v1.SubmitPostMortemRequest{IncidentId: int64(cmd.ID), Link: cmd.Link})
	return c.tell(response, err, "The post-mortem of incident %d is submitted: %s", cmd.ID, response.GetPostMortem().GetLink())
}
