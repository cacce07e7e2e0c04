package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

type endpointCreateCmd struct {
	named
	endpointFlags
	signingSecret
}

func (cmd *endpointCreateCmd) Run(ctx context.Context, c *client) error {
	if cmd.single["url"].IsNil() {
		return errors.New("say where its webhooks go, with --url")
	}
	e, err := cmd.edit(cmd.Name)
	if err != nil {
		return err
	}
	secret, err := cmd.read()
	if err != nil {
		return err
	}
	request := &v1.CreateEndpointRequest{Endpoint: e.Endpoint, Secret: secret.Reveal(), OwnUrl: cmd.vouching.OwnURL}
	response, err := c.endpoints.CreateEndpoint(ctx, request)
	c.warnOf(response.GetWarning())
	return c.reveal(response, err, fmt.Sprintf("Created %s.", response.GetEndpoint().GetName()), response.GetSecret())
}

type endpointUpdateCmd struct {
	named
	endpointFlags
	Clear []string `placeholder:"SETTING" help:"Remove ${clearable}."`
}

// clearable lists the settings that --clear takes, which their own flags cannot remove.
func clearable() (keys []string) {
	for _, key := range webhook.SettingKeys("headers basic_auth oauth2 tls attempts team profile contacts auto_redeliver") {
		setting, _ := webhook.SettingNamed(key)
		if setting.Clearable || setting.Compound || setting.Of(new(v1.Endpoint)).Kind() == reflect.Pointer {
			keys = append(keys, key)
		}
	}
	return keys
}

func clearableInWords() string {
	keys := clearable()
	last := len(keys) - 1
	return dashed(strings.Join(keys[:last], ", ") + " or " + keys[last])
}

func (cmd *endpointUpdateCmd) Run(ctx context.Context, c *client) error {
	e, err := cmd.edit(cmd.Name)
	if err != nil {
		return err
	}
	var cleared []string
	for _, setting := range cmd.Clear {
		path := strings.ReplaceAll(strings.ToLower(setting), "-", "_")
		if !slices.Contains(clearable(), path) {
			return fmt.Errorf("--clear: %q cannot be cleared; use one of %s", setting, dashed(strings.Join(clearable(), ", ")))
		}
		cleared = append(cleared, path)
	}
	mask := &fieldmaskpb.FieldMask{Paths: slices.Concat(e.given, cleared)}
	mask.Normalize()
	if len(mask.GetPaths()) == 0 {
		return errors.New("there is nothing to change; give a flag, such as --url")
	}
	current, err := c.endpoints.GetEndpoint(ctx, &v1.GetEndpointRequest{Name: cmd.Name})
	if err != nil {
		return err
	}
	for _, path := range e.given {
		if lost := dropped(path, current.GetEndpoint(), e.Endpoint); lost != "" && !slices.Contains(cleared, path) {
			return fmt.Errorf("this would drop %s, since the setting is replaced whole; give that again, or add --clear %s", lost, dashed(path))
		}
	}
	request := &v1.UpdateEndpointRequest{Endpoint: e.Endpoint, UpdateMask: mask, OwnUrl: cmd.vouching.OwnURL}
	response, err := c.endpoints.UpdateEndpoint(ctx, request)
	c.warnOf(response.GetWarning())
	return c.answer(response, err, func() { printEndpoint(c.console, response.GetEndpoint()) })
}

// dropped names what a setting of several parts has before and lacks after. The
// parts cannot be merged here, since the API masks the secret ones.
func dropped(path string, before, after *v1.Endpoint) string {
	switch path {
	case "headers":
		return missingKeys("the header ", before.GetHeaders(), after.GetHeaders())
	case "attempts":
		return missingKeys("the budget for ", before.GetAttempts(), after.GetAttempts())
	case "basic_auth":
		return when(before.GetBasicAuth().GetPassword() != "" && after.GetBasicAuth().GetPassword() == "", "the password")
	case "oauth2":
		return join(" and ",
			when(before.GetOauth2().GetScope() != "" && after.GetOauth2().GetScope() == "", "the scope"),
			when(before.GetOauth2().GetAudience() != "" && after.GetOauth2().GetAudience() == "", "the audience"),
			when(before.GetOauth2().GetResource() != "" && after.GetOauth2().GetResource() == "", "the resource"))
	case "tls":
		return join(" and ",
			when(before.GetTls().GetClientCert() != "" && after.GetTls().GetClientCert() == "", "the client certificate"),
			when(before.GetTls().GetCa() != "" && after.GetTls().GetCa() == "", "the receiver's CA"))
	}
	return ""
}

func missingKeys[V any](label string, before, after map[string]V) string {
	var missing []string
	for key := range before {
		if _, kept := after[key]; !kept {
			missing = append(missing, label+key)
		}
	}
	slices.Sort(missing)
	return strings.Join(missing, " and ")
}
