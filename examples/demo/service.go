package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hookgov/hookgov/api/hookgov/v1/hookgovv1connect"
)

// service is a real `hookgov serve`, in a temporary folder.
type service struct {
	binary, dir string
	address     string
	deliveries  hookgovv1connect.DeliveryServiceClient
	admin       hookgovv1connect.AdminServiceClient
	endpoints   hookgovv1connect.EndpointServiceClient
	incidents   hookgovv1connect.IncidentServiceClient

	process *exec.Cmd
	exited  chan struct{}
}

func startService(ctx context.Context, binary, policy string) (_ *service, err error) {
	s := &service{binary: binary, exited: make(chan struct{})}
	s.dir, err = os.MkdirTemp("", "hookgov-demo-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.stop()
		}
	}()
	policyFile := filepath.Join(s.dir, "hookgov.yaml")
	if err := os.WriteFile(policyFile, []byte(policy), 0o600); err != nil {
		return nil, err
	}
	logFile, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = logFile.Close() }()

	s.address = "127.0.0.1:" + portFrom(ctx, 7400)
	s.deliveries = hookgovv1connect.NewDeliveryServiceClient(http.DefaultClient, "http://"+s.address)
	s.admin = hookgovv1connect.NewAdminServiceClient(http.DefaultClient, "http://"+s.address)
	s.endpoints = hookgovv1connect.NewEndpointServiceClient(http.DefaultClient, "http://"+s.address)
	s.incidents = hookgovv1connect.NewIncidentServiceClient(http.DefaultClient, "http://"+s.address)
	// Loopback is open to tenants too, so that an endpoint that is added in the portal can be tried.
	process := s.hookgov(context.WithoutCancel(ctx), "serve", "--config", policyFile, "--data-dir", filepath.Join(s.dir, "data"),
		"--allow-network", "127.0.0.0/8", "--listen", s.address, "--portal-listen", "127.0.0.1:"+portFrom(ctx, 7500),
		"--ui-port", portFrom(ctx, 8233), "--temporal-port", portFrom(ctx, 7233))
	process.Stderr = logFile
	if err := process.Start(); err != nil {
		return nil, err
	}
	s.process = process
	go func() {
		_ = process.Wait() // its log says why
		close(s.exited)
	}()
	return s, s.awaitReady(ctx)
}

// hookgov leaves the user's own settings out, so that a demo never pages anyone.
func (s *service) hookgov(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.binary, args...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "HOOKGOV_") })
	command.Env = append(command.Env, "HOOKGOV_SERVER="+s.address)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command
}

func (s *service) awaitReady(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.address+"/readyz", http.NoBody)
	for err == nil {
		select {
		case <-s.exited:
			return errors.New("the service did not start:\n" + s.log())
		case <-time.After(100 * time.Millisecond):
		}
		if response, refused := http.DefaultClient.Do(request); refused == nil {
			err = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				break
			}
		} else {
			err = ctx.Err()
		}
	}
	return err
}

// command shows a command line, and runs it.
func (s *service) command(ctx context.Context, args ...string) error {
	shown := slices.Clone(args)
	for i, arg := range shown {
		if strings.HasPrefix(arg, "{") {
			shown[i] = "'" + arg + "'"
		}
	}
	fmt.Println("\n$ hookgov", strings.Join(shown, " "))
	return s.hookgov(ctx, args...).Run()
}

func (s *service) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log")) // it only adds to another error
	return string(text)
}

func (s *service) stop() {
	if s.process != nil {
		select {
		case <-s.exited:
		case <-time.After(3 * time.Second): // Ctrl-C reaches it too, and a second signal would cut its drain short
			_ = s.process.Process.Signal(syscall.SIGTERM)
			<-s.exited
		}
	}
	_ = os.RemoveAll(s.dir)
}

// portFrom returns the usual port or, if that is taken, the next free one.
func portFrom(ctx context.Context, usual int) string {
	for port := usual; port < usual+100; port++ {
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			_ = listener.Close()
			return strconv.Itoa(port)
		}
	}
	return strconv.Itoa(usual)
}
