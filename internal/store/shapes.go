package store

import (
	"encoding/json"
	"time"

	"github.com/hookgov/hookgov/internal/delivery"
	"github.com/hookgov/hookgov/internal/webhook"
)

// SaveShape keeps one for as long as it is not retired, though it may have been before.
func (t *Tx) SaveShape(id webhook.ShapeID, shape delivery.Shape) error {
	text, err := json.Marshal(shape)
	if err != nil {
		return err
	}
	sealed, err := t.seal(text)
	if err != nil {
		return err
	}
	return t.exec(`INSERT INTO shapes (id, endpoint, before_id, shape) VALUES ($1, $2, '', $3)
		ON CONFLICT (id) DO UPDATE SET before_id = ''`, id, shape.Endpoint, sealed)
}

// RetireShape notes that no later delivery uses one. The margin is for a process whose clock is ahead.
func (t *Tx) RetireShape(id webhook.ShapeID) error {
	return t.exec(`UPDATE shapes SET before_id = $1 WHERE id = $2`, FirstID(t.Now.Add(time.Second)), id)
}

// Shape reads one.
func (t *Tx) Shape(id webhook.ShapeID) (shape delivery.Shape, err error) {
	var sealed []byte
	if err := t.get(`SELECT shape FROM shapes WHERE id = $1`, id).scan(&sealed); err != nil {
		return shape, err
	}
	text, err := t.unseal(sealed)
	if err != nil {
		return shape, err
	}
	err = json.Unmarshal(text, &shape)
	return shape, err
}

// DeleteSpentShapes deletes those that were retired by a time, and that no delivery in the log can have used.
func (t *Tx) DeleteSpentShapes(cutoff time.Time) error {
	return t.exec(`DELETE FROM shapes WHERE before_id <> '' AND before_id < $1
		AND NOT EXISTS (SELECT 1 FROM deliveries WHERE deliveries.endpoint = shapes.endpoint AND deliveries.id < before_id)`, FirstID(cutoff))
}
