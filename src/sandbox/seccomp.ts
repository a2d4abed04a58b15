// The system calls that would lead out of the sandbox's namespaces, as a classic BPF program for x86-64.

type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];
type Filter = Instruction[];

const X86_64 = 0xc000003e;
const X32_BIT = 0x40000000;
const CALL = { ioctl: 16, socket: 41, socketpair: 53 };
const KEYRING_CALLS = [248, 249, 250];
const IO_URING_CALLS = [425, 426, 427];
/** TIOCSTI and TIOCLINUX type into a terminal. */
const TYPING_REQUESTS = [0x5412, 0x541c];
/** IPv4, IPv6 and netlink end at the edge of the network namespace. Unix sockets and vsock do not. */
const CONTAINED_FAMILIES = [2, 10, 16];
const UNIX_FAMILY = 1;
/** Stream and packet pairs stay connected to each other, while a datagram socket can send to any path. */
const CONNECTED_TYPES = [1, 5];

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const mask = (bits: number): Instruction => [0x54, 0, 0, bits];
const verdict = (action: number): Filter => [[0x06, 0, 0, action]];

/** Runs `body`, which ends in a verdict, if the loaded value is one of `values`. */
function whenOneOf(values: number[], body: Filter): Filter {
  return values.flatMap((value): Filter => [[0x15, 0, body.length, value], ...body]);
}

/** `unix` allows Unix sockets too, and counts on Landlock to keep the machine's own closed. */
export type Sockets = "all" | "unix" | "contained";

export function seccompFilter(allowed: Sockets): Uint8Array {
  const call = load(0);
  const architecture = load(4);
  const firstArgument = load(16);
  const secondArgument = load(24);
  const allow = verdict(0x7fff0000);
  const refuse = verdict(0x50000 | 1); // EPERM
  const absent = verdict(0x50000 | 38); // ENOSYS, which makes a program fall back on older calls
  const onlyFamilies = (families: number[]) =>
    whenOneOf([CALL.socket], [firstArgument, ...whenOneOf(families, allow), ...refuse]);
  const sockets = {
    all: [],
    unix: onlyFamilies([UNIX_FAMILY, ...CONTAINED_FAMILIES]),
    contained: [
      ...onlyFamilies(CONTAINED_FAMILIES),
      ...whenOneOf([CALL.socketpair], [secondArgument, mask(0xf), ...whenOneOf(CONNECTED_TYPES, allow), ...refuse]),
    ],
  };
  const native = [
    call,
    ...whenOneOf([CALL.ioctl], [secondArgument, ...whenOneOf(TYPING_REQUESTS, refuse), ...allow]),
    ...whenOneOf([...KEYRING_CALLS, ...IO_URING_CALLS], absent),
    ...sockets[allowed],
    mask(X32_BIT),
    ...whenOneOf([0], allow),
    ...absent,
  ];
  // Other instruction sets number their calls differently, and would slip past.
  const program = [architecture, ...whenOneOf([X86_64], native), ...absent];
  const words = program.flatMap(([code, ifTrue, ifFalse, operand]) => [
    code | (ifTrue << 16) | (ifFalse << 24),
    operand,
  ]);
  return new Uint8Array(new Uint32Array(words).buffer);
}
