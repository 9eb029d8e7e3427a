# The commands that the end-to-end tests trace. A sanitizer would add forks and execs of its own.
plain = ['b_sanitize=none']

executable(
  'exec-cases',
  'arguments.c',
  'behaviour.c',
  'exec_cases.c',
  'fast_opens.c',
  'files.c',
  'ledger.c',
  'processes.c',
  'sockets.c',
  dependencies: dependency('threads'),
  override_options: plain,
)

bare_32 = ['-m32', '-nostdlib', '-static']
if host_machine.cpu_family() == 'x86_64'
  foreach name : ['exec', 'touch']
    executable(
      name + '-32',
      name + '_32.c',
      c_args: ['-m32', '-ffreestanding', '-fno-pie', '-fno-stack-protector'],
      link_args: bare_32,
      override_options: plain + ['b_coverage=false'],
    )
  endforeach
endif

if cc.links('int main(void) { return 0; }', args: '-fsanitize=address', name: 'AddressSanitizer')
  executable(
    'leak-checked',
    'leak_checked.c',
    c_args: '-fsanitize=address',
    link_args: '-fsanitize=address',
    dependencies: dependency('threads'),
    override_options: plain,
  )
endif

shared_module(
  'sink-remote',
  'sink_remote.c',
  name_prefix: '',
  dependencies: tracewire_dep,
  gnu_symbol_visibility: 'hidden',
)
