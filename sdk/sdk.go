package sdk

import (
	"embed"

	"github.com/slicelane/slicelane/internal/embedded"
)

//go:embed python/start.py python/slicelane/*.py python/slicelane/py.typed node/*.js node/*.d.ts node/package.json
var files embed.FS

func init() { embedded.Libraries = files }
