package oncall_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/test/rig"
)

func TestTheCLIAndThePagesAgreeThatAnEndpointIsFailing(t *testing.T) {
	t.Parallel()
	s := serveBilling(t, "")
	assert.Regexp(t, `billing +active `, s.CLI("endpoint", "list"))

	s.failMany("billing", 1)
	assert.Regexp(t, `billing +failing `, s.CLI("endpoint", "list"))
	assert.Regexp(t, `State:? +failing\n`, s.CLI("endpoint", "show", "billing"))
	_, page := rig.Get(s.URL + "/app/endpoints/billing")
	assert.Contains(t, page, ">Failing<")
}
