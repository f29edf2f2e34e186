package build

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/project/catalog"
)

// Folder is where the stack is put, within the project.
const Folder = ".aws-sam/slicelane"

// localFolder takes its place for make stack-local, so that packages for this machine are never deployed to AWS by mistake.
const localFolder = ".aws-sam/local"

// Options says what to put together.
type Options struct {
	Catalog *catalog.Catalog
	// Functions is a folder with the three that slicelane is: slicer.zip, or slicer/bootstrap, and so on.
	Functions string
	// Architecture is arm64 or x86_64, as Lambda names them.
	Architecture string
	// LocalPython is set when an emulator on this machine is to run the functions. It is the Python that they then have.
	LocalPython string
	// Say gets each line that a handler or an installer prints.
	Say func(string)
}

// Build returns the path of the template. A mistake in the project is a *fault.UsageError.
func Build(ctx context.Context, o Options) (string, error) {
	c := o.Catalog
	if o.Architecture != "arm64" && o.Architecture != "x86_64" {
		return "", fault.Usagef("--architecture is %q: give arm64 or x86_64", o.Architecture)
	}
	source, err := os.ReadFile(filepath.Join(c.Dir, "template.yaml"))
	if err != nil || len(c.Jobs) == 0 {
		return "", fault.Usagef("this folder needs a template.yaml, and a %s that names a job: init writes a project with both", catalog.File)
	}
	t, err := readTemplate(source)
	if err != nil {
		return "", fault.Usagef("template.yaml: %w", err)
	}
	t.add(c)
	t.fixArchitecture(o.Architecture)

	// The template comes last, so that a build that fails leaves nothing to deploy.
	out := filepath.Join(c.Dir, Folder)
	if o.LocalPython != "" {
		out = filepath.Join(c.Dir, localFolder)
	}
	if err := os.RemoveAll(out); err != nil {
		return "", err
	}
	for name := range c.Pools {
		if err := addCode(o, name, filepath.Join(out, poolFolder(name))); err != nil {
			return "", fmt.Errorf("pool %s: %w", name, err)
		}
	}
	manifest, err := describe(ctx, o, out) // before any package is there that this machine cannot load
	if err != nil {
		return "", err
	}
	folders := map[string]string{"slicer": "slicer", "worker": "worker", "finalizer": "finalizer"} // and whose bootstrap each has
	for _, name := range slices.Sorted(maps.Keys(c.Pools)) {
		if err := addPackages(ctx, o, name, filepath.Join(out, poolFolder(name))); err != nil {
			return "", fmt.Errorf("pool %s: %w", name, err)
		}
		folders[poolFolder(name)] = "worker"
		if c.Pools[name].Runtime != "" {
			folders[poolFolder(name)], folders[layerFolder] = "", "worker"
		}
	}
	for folder, function := range folders {
		if function != "" {
			err = errors.Join(err, o.addBootstrap(function, filepath.Join(out, folder)))
		}
		if folder != layerFolder {
			err = errors.Join(err, write(filepath.Join(out, folder, catalog.Manifest), manifest, 0o644))
		}
		if err == nil && o.LocalPython == "" {
			err = writeZip(filepath.Join(out, folder))
		}
		if err != nil {
			return "", err
		}
	}
	text, err := t.text()
	if err != nil {
		return "", err
	}
	return filepath.Join(out, "template.yaml"), write(filepath.Join(out, "template.yaml"), text, 0o644)
}

const layerFolder = "layer"

func poolFolder(name string) string { return "pools/" + name }

func (o Options) addBootstrap(function, dir string) error {
	files := os.DirFS(filepath.Join(o.Functions, function))
	name := strings.TrimSuffix(function+"-"+o.Architecture, "-arm64") + ".zip"
	if archive, err := zip.OpenReader(filepath.Join(o.Functions, name)); err == nil {
		defer archive.Close()
		files = archive
	}
	program, err := fs.ReadFile(files, "bootstrap")
	if err != nil {
		return fault.Usagef("%s has no %s: give --functions a folder that make dist ARCHITECTURES=%s has written, or build for the other processor",
			o.Functions, name, o.Architecture)
	}
	return write(filepath.Join(dir, "bootstrap"), program, 0o755)
}

// write sets the mode whatever the umask, since Lambda runs as a user who does not own the files.
func write(path string, data []byte, mode fs.FileMode) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, mode), os.Chmod(path, mode))
}
