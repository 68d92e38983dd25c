# Other tracers. Each is named as scripts/bench shows it, and prints rows with the names of ours.
benchmark('Mesa', find_program('mesa.sh'), suite: 'peers')
benchmark('Tracy', find_program('tracy.sh'), suite: 'peers')

lttng = dependency('lttng-ust', required: false)
if lttng.found() and sysprof.found()
  peer_scopes = executable('bench-peer-scopes', 'scopes.c',
    dependencies: [bench_dep, lttng, sysprof], build_by_default: false)
  benchmark('LTTng', find_program('lttng.sh'), suite: 'peers', depends: peer_scopes,
    args: peer_scopes.full_path())
  benchmark('sysprof', find_program('sysprof.sh'), suite: 'peers', depends: peer_scopes,
    args: peer_scopes.full_path())
endif
