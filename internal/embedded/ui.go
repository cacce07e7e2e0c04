package embedded

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"google.golang.org/grpc/metadata"
)

// contentPolicy has the browser refuse any request that the UI would make to another origin, and any other origin's
// framing of it.
const contentPolicy = "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'self'"

// UI returns the routes of Temporal's web UI, which call the port with each request's Authorization header.
// The browser has them under basePath, which the caller takes off, and guards.
func (s *Server) UI(basePath string) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: s.Address(),
		DefaultNamespace:    s.namespace,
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
	assets, err = fs.Sub(assets, "local")
	if err != nil {
		return nil, err
	}
	page, err := pageUnder(basePath, assets)
	if err != nil {
		return nil, err
	}
	router := echo.New()
	router.Use(secureHeaders, authorizeDownloads)
	route.SetRenderRoute(router, "/")
	err = errors.Join(route.SetAPIRoutes(router, settings, nil), route.SetUIRoutes(router, "", assets, settings))
	router.GET("/*", func(c echo.Context) error { return c.HTML(http.StatusOK, page) })
	return router, err
}

var (
	inlineScript = regexp.MustCompile(`(?s)<script>(.*?)</script>`)
	scriptHash   = regexp.MustCompile(`'sha256-[^']+'`)
)

// pageUnder moves the UI's one page under a path. The UI's own way of doing that drops the page's policy for scripts.
func pageUnder(basePath string, assets fs.FS) (string, error) {
	index, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return "", err
	}
	page := strings.NewReplacer(`base: ""`, `base: "`+basePath+`"`, `"/_app/`, `"`+basePath+`/_app/`).Replace(string(index))
	script := inlineScript.FindStringSubmatch(page)
	if script == nil || !scriptHash.MatchString(page) {
		return "", errors.New("the page of Temporal's UI no longer has one script with a hash")
	}
	sum := sha256.Sum256([]byte(script[1]))
	return scriptHash.ReplaceAllLiteralString(page, "'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"'"), nil
}

// authorizeDownloads is for the one route that does not pass the header on by itself, that of a raw history.
func authorizeDownloads(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		c.SetRequest(r.WithContext(metadata.AppendToOutgoingContext(r.Context(), "authorization", r.Header.Get("Authorization"))))
		return next(c)
	}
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
