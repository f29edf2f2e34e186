// Package build puts together the stack of a project that has a slicelane.toml: a folder for each function, a zip of
// each folder, and a template with the pools. sam deploy takes the folders, and the Terraform module the zips.
//
// # Pools
//
// A stack runs jobs in a Lambda function called the worker. A pool is a further worker function, with its own queue,
// role and log group, for jobs that need another runtime, memory size or permissions. It is a copy of the template's
// `Worker`, changed by the pool's settings. A stack may have 15 pools.
//
// A `handler` that names no pool goes into one called `python`, `node` or, for any other program, `programs`. Other
// jobs run on the stack's own worker. A local run ignores pools, and a handler inherits the command's environment.
//
// The settings are under `[pools.NAME]` in `slicelane.toml`:
//
//   - `runtime` is one of Lambda's managed runtimes. By default it is `python3.13` or `nodejs24.x`, to suit the
//     handlers.
//   - `code` is the folder to deploy, by default the folders of the handlers. All but hidden files and virtual
//     environments is copied, so keep data and keys out of it. From the project's top folder, only source files and
//     executables are copied, unless you write `code = "."`.
//   - `memory` and `lanes` are by default the stack's `WorkerMemory` and `Lanes`. If the stack has `ReserveLanes`,
//     these lanes are reserved concurrency too, on top of the stack's own.
//   - `policies` lists the ARNs of managed policies for the pool's role. By default they are the stack's
//     `WorkerPolicies`.
//   - `environment` sets environment variables, as in `{ API_URL = "https://api.example.com" }`.
//   - `secrets` names variables to fill from Secrets Manager, as in `{ API_KEY = "name or whole ARN" }`. A secret under
//     your own KMS key also needs `kms:Decrypt` in `policies`. A worker has them before its first call, and package
//     serverless says how long it keeps them.
//
// # The build
//
// `make sam-deploy` first runs `slicelane build`, which:
//
//  1. Copies each pool's code and the files in its jobs' `depends`, and loads each handler from that copy, with the
//     pool's `environment`. So a handler's imports must also be installed on your machine. It reads no `secrets`: use
//     those in `setup`, or give their variables any value while you build.
//  2. Installs each pool's packages for Lambda.
//  3. Writes `.aws-sam/slicelane/template.yaml`, which is your template with the pools added, and zips for the
//     Terraform module. It does not build functions that you have added yourself.
//
// In a pool with a runtime, slicelane's Go worker is a Lambda layer. Lambda starts it through
// `AWS_LAMBDA_EXEC_WRAPPER`, in place of the runtime's own client. The worker then starts Python or Node within the
// same function, so you pay for no second function that only waits. The stack's other two functions, the slicer and the
// finalizer, need neither language: they read the jobs' names, options and versions from a file that `build` writes. A
// request's own `depends` may name any deployed file, by its path in the project.
//
// # Packages
//
// `build` takes a pool's packages from `pyproject.toml` and `requirements.txt`, or from `package.json`. It looks in the
// pool's code, or else in the nearest folder above it, and says which files it has used. It leaves out `slicelane`
// itself, which the worker brings along.
//
// For Python, what `build` installs depends on the project:
//
//   - It installs the `dependencies` in `[project]`, or setuptools' dynamic ones from a `file`, without extras and
//     dependency groups.
//   - If there is also a `requirements.txt`, it installs both together, so the versions in `requirements.txt` hold.
//   - It installs only `requirements.txt` if the project has `[tool.poetry.dependencies]`, other dynamic dependencies,
//     a dependency in `[tool.uv.sources]`, or an index of its own. If that file lists nothing, the build stops and
//     names the command that exports it.
//   - It does not read `uv.lock`, `poetry.lock` or `pdm.lock`. To deploy their versions, export them to
//     `requirements.txt`.
//
// pip takes only wheels: any that suits the pool's Python, the stack's processor and the runtime's glibc, which is
// 2.34, or 2.26 up to `python3.11`. Environment markers such as `sys_platform == "linux"` are judged as on Lambda,
// whichever system and Python you build with.
//
// npm uses your `package-lock.json` and `.npmrc`, and leaves out `devDependencies`. It chooses packages for Linux and
// the stack's processor. If a package ends up with native code only for another machine, as one that compiles itself
// does, `build` warns. Unless the package can do without that code, build on Linux with the stack's processor.
//
// `make stack-local` runs handlers on your own Python and Node, whatever the pool's `runtime` is. So it installs the
// packages for those, into `.aws-sam/local`, which is not for AWS.
package build
