package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"

	"github.com/hookgov/hookgov/internal/embedded/node"
	"github.com/hookgov/hookgov/internal/webhook"
)

// contentPolicy has the browser refuse any request that the UI would make to another origin, and any other origin's
// framing of it.
const contentPolicy = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'self'"

// webUI serves the routes of Temporal's UI. The UI's own server is of no use here: it cannot check the Host header,
// and it exits the process when its port is taken.
type webUI struct {
	listener net.Listener
	server   http.Server
}

func listenUI(ctx context.Context, port int) (*webUI, error) {
	listener, err := node.Listen(ctx, port, "--ui-port")
	if err != nil {
		return nil, err
	}
	return &webUI{listener: listener, server: http.Server{ReadHeaderTimeout: 10 * time.Second}}, nil
}

func (u *webUI) serve(temporalAddress, namespace string, logger *slog.Logger) error {
	routes, err := uiRoutes(temporalAddress, namespace)
	if err != nil {
		return fmt.Errorf("set up the Temporal UI: %w", err)
	}
	u.server.Handler = localOnly(http.NewCrossOriginProtection().Handler(routes))
	u.server.ErrorLog = slog.NewLogLogger(logger.Handler(), slog.LevelError)
	go func() {
		if err := u.server.Serve(u.listener); !errors.Is(err, http.ErrServerClosed) {
			logger.Error("the Temporal UI stopped", "error", err)
		}
	}()
	return nil
}

func (u *webUI) url() string { return "http://" + u.listener.Addr().String() }

func (u *webUI) close() {
	_ = u.server.Close()
	_ = u.listener.Close() // the server knows of it only once it serves
}

func uiRoutes(temporalAddress, namespace string) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: temporalAddress,
		DefaultNamespace:    namespace,
		EnableUI:            true,
		DisableNewsFetch:    true,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}

	router := echo.New()
	router.Use(secureHeaders)
	route.SetRenderRoute(router, "/")
	return router, errors.Join(route.SetAPIRoutes(router, settings, nil), route.SetUIRoutes(router, "", assets, settings))
}

// secureHeaders adds its policy last, beside the one that a route sets. A browser enforces both.
func secureHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		response := c.Response()
		response.Before(func() {
			response.Header().Add("Content-Security-Policy", contentPolicy)
			response.Header().Set("X-Content-Type-Options", "nosniff")
		})
		return next(c)
	}
}

// localOnly defeats DNS rebinding: a page that points its own name at 127.0.0.1 still sends that name as the Host.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !webhook.IsLocalHost(r.Host) {
			http.Error(w, "The Temporal UI answers only as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
