package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDumpWritesALineForEachRecord(t *testing.T) {
	const records = `}
{"tick": 0, "phase": "move", "components": {"spot": {"set": {"0v1": {"X":5,"Y":2}}}}}
{"tick": 1, "phase": "fight", "despawned": ["1v1"], "spawned": ["1v2"], "components": {"loot": {"set": {"1v2": {"Items":["axe"]}}}, "seed": {"set": {"0v1": {"Next":8}}}}, "tags": {"hero": {"added": ["0v1"]}}, "resources": [{"name": "round", "value": {"N":2}}]}
`
	const last = `{"tick": 2, "components": {"spot": {"removed": ["0v1"]}}, "resources": [{"name": "round", "removed": true}]}` + "\n"
	recording := contentOf(t, "../../snapshot/testdata/recording-v1.cbor")
	whole := succeed(t, recording, "dump", "-")
	assert.True(t, strings.HasSuffix(whole, records+last), whole)

	var stdout, stderr strings.Builder
	torn := tool{stdin: strings.NewReader(recording[:len(recording)-3]), stdout: &stdout, stderr: &stderr}
	assert.Equal(t, exitFailed, torn.run([]string{"dump", "-"}))
	assert.Equal(t, strings.TrimSuffix(whole, last), stdout.String())
	assert.Contains(t, stderr.String(), "record 3: the recording ends inside a record")
}
