// Command demo tells hookgov's story on the real service, with local receivers
// and shortened timers. `make demo` runs it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-TO-HOOKGOV")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	receivers := startReceivers()
	defer receivers.Close()
	service, err := startService(ctx, binary, policy(receivers.URL))
	if err == nil {
		defer service.stop()
		err = tell(ctx, service, receivers)
	}
	if err == nil {
		select {
		case <-ctx.Done():
		case <-service.exited:
			err = errors.New("the service stopped:\n" + service.log())
		}
	}
	if ctx.Err() != nil {
		return nil // Ctrl-C is how it ends
	}
	return err
}
