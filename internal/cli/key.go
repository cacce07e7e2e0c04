package cli

import (
	"context"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

type keyCmds struct {
	Rotate         keyRotateCmd `cmd:"" help:"Seal the store's secrets under a new key, while the service runs."`
	FinishRotation keyFinishCmd `cmd:"" help:"Make the old key useless, once every process is set up to start with the new one."`
	remote
}

type keyRotateCmd struct {
	KeyFile string `xor:"key" placeholder:"FILE" predictor:"file" help:"Read the new key from a file."`
	KeyEnv  string `xor:"key" placeholder:"NAME" help:"Read the new key from this environment variable."`
}

func (cmd *keyRotateCmd) Run(ctx context.Context, c *client) error {
	key, err := readSecret("key", "", cmd.KeyFile, cmd.KeyEnv)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, slowCallTimeout)
	defer cancel()
	response, err := c.admin.RotateKey(ctx, &v1.RotateKeyRequest{Key: key.Reveal()})
	if response.GetFinished() {
		return c.tell(response, err, "Rotated. The new key is encryption.key in the data folder; keep a copy. Older backups need the old one.")
	}
	return c.tell(response, err, "Every secret is sealed under the new key, and the old one still opens the store. Put the new one in each process's --encryption-key, and then run: hookgov key finish-rotation")
}

type keyFinishCmd struct{}

func (keyFinishCmd) Run(ctx context.Context, c *client) error {
	ctx, cancel := context.WithTimeout(ctx, slowCallTimeout)
	defer cancel()
	response, err := c.admin.FinishKeyRotation(ctx, &v1.FinishKeyRotationRequest{})
	return c.tell(response, err, "Only the new key opens the store now. Older backups need the old one.")
}
