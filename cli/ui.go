package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/ui"
)

const defaultPort = 7553

var _ = subcommand(func(a *app) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:     "ui [flags]",
		GroupID: groupLook,
		Short:   "Watch and steer batches on a web page",
		Long: `Serve a web page on 127.0.0.1 that shows the batches, with each lane's attempts
over time, and steers them. A local batch that is retried or resumed from the
page runs in this process, unless another is running it.`,
		Example: "  slicelane ui\n  slicelane ui --stack billing --port 8080",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := listen(port)
			if err != nil && !cmd.Flags().Changed("port") {
				listener, err = listen(0)
			}
			if err != nil {
				return fault.Usagef("%w: give another --port, or 0 for any that is free", err)
			}
			defer listener.Close()
			return a.serveUI(cmd.Context(), listener)
		},
	}
	cmd.Flags().Uint16Var(&port, "port", defaultPort, "listen on this port `number`, or 0 for any that is free")
	return cmd
})

func listen(port uint16) (net.Listener, error) {
	return net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(port)))
}

func (a *app) serveUI(ctx context.Context, listener net.Listener) error {
	s, err := a.open(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	shown := ui.Backend{Control: s.Control, Name: "stack " + a.stackName, Advice: a.advice}
	if s.local() {
		r := &pageRunner{machine: &machine{app: a, ctx: ctx, folder: s.folder, finalizer: s.runner.Finalizer}, backend: s, stop: stop}
		defer r.all.Wait()
		s.Machine = r
		shown.Name, shown.Runner = "folder "+a.stateDir, r
	}
	server := &http.Server{
		Handler: ui.Handler(shown), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { stop(server.Serve(listener)) }()

	url := "http://" + listener.Addr().String() + "/"
	a.notef("Showing the batches of %s at %s (Ctrl-C stops).", shown.Name, url)
	if a.asJSON {
		if err := a.printJSON(map[string]string{"url": url}); err != nil {
			stop(err)
		}
	}
	<-ctx.Done()
	_ = server.Shutdown(context.WithoutCancel(ctx)) // it only waits for the controls in flight
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
