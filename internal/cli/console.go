package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/webhook"
)

// console is the only way to the terminal. All that it prints goes through
// webhook.Printable, so no command has to remember which text is a stranger's.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// writeErr is the first failure to print a result, which fails the command.
	writeErr error
}

func (c *console) write(text string) {
	if _, err := io.WriteString(c.stdout, text); err != nil && c.writeErr == nil {
		c.writeErr = fmt.Errorf("print the result: %w", err)
	}
}

// printf prints one line of the result.
func (c *console) printf(format string, args ...any) {
	c.write(webhook.Printable(fmt.Sprintf(format, args...)) + "\n")
}

// printLines prints text whose line breaks are meant.
func (c *console) printLines(indent, text string) {
	for line := range strings.Lines(text) {
		c.printf("%s%s", indent, strings.TrimSuffix(line, "\n"))
	}
}

// heading begins a section.
func (c *console) heading(title string) {
	c.write("\n")
	c.printf("%s", title)
}

// notef prints one line that is for people, and stays out of a pipe.
func (c *console) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(c.stderr, webhook.Printable(fmt.Sprintf(format, args...)))
}

func (c *console) fail(err error) {
	for line := range strings.Lines("hookgov: " + err.Error()) {
		c.notef("%s", strings.TrimSuffix(line, "\n"))
	}
}

// table prints rows in aligned columns.
func (c *console) table(indent string, rows [][]string) {
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = webhook.Printable(cell)
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	_ = columns.Flush() // a strings.Builder takes every write
	for line := range strings.Lines(aligned.String()) {
		c.write(indent + strings.TrimRight(line, " \n") + "\n")
	}
}

// facts are the labelled values of one thing, in order.
type facts [][]string

// add leaves out a fact that has no value.
func (f *facts) add(label, value string) {
	if value != "" {
		*f = append(*f, []string{label, value})
	}
}

// printJSON prints a message on one line.
func (c *console) printJSON(message proto.Message) {
	var compact bytes.Buffer
	encoded, err := protojson.MarshalOptions{UseProtoNames: true, EmitUnpopulated: true}.Marshal(message)
	if err == nil {
		err = json.Compact(&compact, encoded) // protojson varies its spacing on purpose
	}
	if err != nil {
		c.writeErr = fmt.Errorf("encode the result: %w", err)
		return
	}
	c.write(escapeInvisible(compact.String()) + "\n")
}

// escapeInvisible is webhook.Printable for compact JSON, whose value it keeps.
// JSON itself lets C1 controls and direction overrides stand in a string.
func escapeInvisible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// progress returns a bar that is drawn only where standard error is a terminal.
// A total of -1 is unknown.
func (c *console) progress(title string, total int) *progressbar.ProgressBar {
	return progressbar.NewOptions(total,
		progressbar.OptionSetWriter(c.stderr),
		progressbar.OptionSetVisibility(isTerminal(c.stderr)),
		progressbar.OptionSetDescription(title),
		progressbar.OptionShowCount(),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// warnOf passes on a reply's warning, if it has one.
func (c *console) warnOf(warning string) {
	if warning != "" {
		c.notef("Warning: %s.", warning)
	}
}
