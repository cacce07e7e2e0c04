package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	maxBatchBytes = 8 << 20
	// linger is how long a quiet pipe may keep a batch from leaving.
	linger = 100 * time.Millisecond
	// maxBadLines is how many are named before the check of a file gives up.
	maxBadLines = 10
)

// sendLines sends JSON Lines. A file is checked whole first. A pipe may never
// end, so it is sent as it comes, up to its first bad line.
func sendLines(ctx context.Context, c *client, path string, defaults webhook.Event) error {
	source := c.stdin
	if path != standardInput {
		file, err := interruptibly(ctx, func() (*os.File, error) { return os.Open(path) })
		if err != nil {
			return fmt.Errorf("--lines: %w", err)
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	total, err := interruptibly(ctx, func() (int, error) { return checkWhole(source, defaults) })
	if err != nil {
		return errors.Join(err, errors.New(new(upload).extent()))
	}
	up := &upload{client: c, bar: c.progress("Sending", total)}
	err = up.run(ctx, readLines(source, defaults))
	_ = up.bar.Finish()
	if err != nil {
		return errors.Join(err, errors.New(up.extent()))
	}
	up.summarize()
	return nil
}

// checkWhole counts the events of a regular file and rewinds it. For any other
// source it reads nothing, and returns -1.
func checkWhole(source io.Reader, defaults webhook.Event) (int, error) {
	file, ok := source.(*os.File)
	if !ok {
		return -1, nil
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return -1, err
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	var total int
	var bad []error
	for line := range readLines(file, defaults) {
		total++
		if line.err == nil {
			continue
		}
		if len(bad) == maxBadLines {
			bad = append(bad, fmt.Errorf("and more, from line %d on", line.number))
			break
		}
		bad = append(bad, line.err)
	}
	_, err = file.Seek(start, io.SeekStart)
	return total, errors.Join(append(bad, err)...)
}

// upload sends lines in order, a batch at a time, so that what was accepted is
// always all that comes before some line.
type upload struct {
	*client
	bar *progressbar.ProgressBar

	batch      []eventLine
	batchBytes int

	// atOnce, if set, is the most lines that a call has room for.
	atOnce int

	// Lines up to accepted are on the server's disk. Those after it, up to
	// doubtful, were in a call that got no clear answer.
	accepted, doubtful int

	events, queued, duplicates, unsubscribed int
	// warning is the server's, about the first that has no subscriber.
	warning string
}

func (u *upload) run(ctx context.Context, lines iter.Seq[eventLine]) error {
	ctx, stopReading := context.WithCancel(ctx)
	defer stopReading()
	incoming := make(chan eventLine, 16)
	go func() {
		defer close(incoming)
		for line := range lines {
			select {
			case incoming <- line:
			case <-ctx.Done():
				return
			}
		}
	}()

	var due <-chan time.Time
	for {
		var err error
		select {
		case <-ctx.Done():
			return errInterrupted
		case <-due:
			err = u.flush(ctx)
		case line, more := <-incoming:
			if !more || line.err != nil {
				return errors.Join(u.flush(ctx), line.err)
			}
			err = u.add(ctx, line)
			if len(u.batch) == 1 {
				due = time.After(linger)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (u *upload) add(ctx context.Context, line eventLine) error {
	size := proto.Size(&v1.SendBatchRequest{Events: []*v1.SendRequest{line.event}})
	if len(u.batch) == webhook.MaxBatchEvents || u.batchBytes+size > maxBatchBytes {
		if err := u.flush(ctx); err != nil {
			return err
		}
	}
	u.batch, u.batchBytes = append(u.batch, line), u.batchBytes+size
	return nil
}

// flush sends the lines in smaller batches from then on, if one is too much for a call.
func (u *upload) flush(ctx context.Context) error {
	if ctx.Err() != nil {
		return errInterrupted
	}
	for len(u.batch) > 0 && ctx.Err() == nil {
		count := min(len(u.batch), cmp.Or(u.atOnce, len(u.batch)))
		err := u.send(ctx, u.batch[:count])
		switch {
		case err == nil:
			u.batch = u.batch[count:]
		case count > 1 && refusalIn(err).GetField() == "events":
			u.atOnce = count / 2
		default:
			return u.blameLine(err)
		}
	}
	u.batchBytes = 0
	if len(u.batch) > 0 {
		return errInterrupted
	}
	return nil
}

func (u *upload) send(ctx context.Context, lines []eventLine) error {
	request := &v1.SendBatchRequest{}
	for _, line := range lines {
		request.Events = append(request.Events, line.event)
	}
	last := lines[len(lines)-1].number
	// A signal waits for the answer, without which nobody could say what was accepted.
	response, err := u.deliveries.SendBatch(context.WithoutCancel(ctx), request)
	if err != nil {
		if !hadNoEffect(err) {
			u.doubtful = last
		}
		return err
	}
	for _, result := range response.GetResults() {
		u.count(result)
	}
	_ = u.bar.Add(len(lines))
	u.accepted = last
	return nil
}

func (u *upload) count(result *v1.SendResponse) {
	if u.json {
		u.printJSON(result)
	}
	u.events++
	switch {
	case result.GetDuplicate():
		u.duplicates++
	case len(result.GetDeliveries()) == 0:
		u.unsubscribed, u.warning = u.unsubscribed+1, cmp.Or(u.warning, result.GetWarning())
	default:
		u.queued += len(result.GetDeliveries())
	}
}

// blameLine words the refusal of one event of a batch in terms of the input.
func (u *upload) blameLine(err error) error {
	refusal := refusalIn(err)
	index := int(refusal.GetEventIndex())
	if refusal == nil || refusal.EventIndex == nil || index < 0 || index >= len(u.batch) {
		return err
	}
	why := join(": ", refusal.GetField(), refusal.GetMessage())
	return fmt.Errorf("line %d: %s", u.batch[index].number, webhook.Printable(why))
}

// extent says how far an upload that stopped had come.
func (u *upload) extent() string {
	if u.accepted == 0 && u.doubtful == 0 {
		return "No line was accepted."
	}
	return join(" ",
		when(u.accepted > 0, fmt.Sprintf("Accepted: %s.", lineRange(1, u.accepted))),
		when(u.doubtful > 0, fmt.Sprintf("Perhaps accepted, all or none: %s.", lineRange(u.accepted+1, u.doubtful))),
		fmt.Sprintf("Not accepted: line %d and on.", max(u.accepted, u.doubtful)+1),
	)
}

func lineRange(first, last int) string {
	if first == last {
		return "line " + itoa(first)
	}
	return fmt.Sprintf("lines %d to %d", first, last)
}

func (u *upload) summarize() {
	if !u.json {
		u.printf("Accepted %s, for %s.", webhook.Count(u.events, "event", "events"), deliveries(u.queued))
	}
	if u.events == 0 {
		u.notef("The input is empty.")
	}
	if u.duplicates > 0 {
		u.notef("%d had been accepted before under the same idempotency key, and sent nothing new.", u.duplicates)
	}
	if u.unsubscribed > 0 {
		first := cmp.Or(webhook.Printable(u.warning), "see `hookgov endpoint list`")
		u.notef("No endpoint subscribes to %d of them. The first: %s.", u.unsubscribed, first)
	}
}
