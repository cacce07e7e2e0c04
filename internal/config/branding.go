package config

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/hookgov/hookgov/internal/policy"
)

const (
	maxBrandNameBytes = 100
	// maxLogoBytes is small, since every page holds the logo.
	maxLogoBytes = 128 << 10
	// svgNamespace is what a browser needs, to draw a file as SVG.
	svgNamespace = "http://www.w3.org/2000/svg"
)

var (
	colors = matching(`^#[0-9A-Fa-f]{6}$`, `is not a color; write # and six hexadecimal digits in quotes, such as "#2456d6"`)
	// A page holds a logo unescaped, so nothing else may pass for one.
	logoURL = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/]+=*$`)
)

func brandSettings(b *policy.Branding) []setting {
	const logoPath = "branding.logo_file"
	return []setting{
		optional("branding.name", &b.Name, "", lines(maxBrandNameBytes)),
		optional("branding.color", &b.Color, "", colors),
		{
			path: logoPath, read: func(f field) { b.Logo = f.image() },
			check: func(f *findings) { f.add(logoPath, badLogo(b.Logo)) },
			show:  func() string { return b.Logo }, mask: func(string) string { return "an image" },
		},
	}
}

// image reads the file that a field names, as a data: URL.
func (f field) image() string {
	name, ok := f.text()
	if !ok || f.scope.masked {
		return ""
	}
	content, err := f.scope.readFile(f.scope.beside(name), maxReferencedBytes)
	if err != nil {
		f.fail("cannot read the file %s: %v; check the path, which starts at the policy file's folder", f.scope.beside(name), err)
		return ""
	}
	media := http.DetectContentType(content)
	if strings.HasPrefix(media, "text/") && bytes.Contains(content, []byte(svgNamespace)) {
		media = "image/svg+xml"
	}
	return "data:" + media + ";base64," + base64.StdEncoding.EncodeToString(content)
}

func badLogo(logo string) string {
	switch _, encoded, _ := strings.Cut(logo, ","); {
	case len(encoded) > base64.StdEncoding.EncodedLen(maxLogoBytes):
		return fmt.Sprintf("is larger than the limit of %d KiB; it is shown 28 pixels high, so shrink it", maxLogoBytes>>10)
	case logo != "" && !logoURL.MatchString(logo):
		return "is empty, or is not an image; name a PNG, JPEG, GIF or WebP file, or an SVG file that has its xmlns"
	}
	return ""
}
