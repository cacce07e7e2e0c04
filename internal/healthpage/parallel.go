package healthpage

import (
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// readsAtOnce halves the page's wait, and leaves most of the store's connections to the deliveries.
const readsAtOnce = 2

// inParallel returns the first error. A panic is one too, since a fault in a page must not stop the deliveries.
func inParallel(reads ...func() error) error {
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, read := range reads {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				}
			}()
			return read()
		})
	}
	return group.Wait()
}
