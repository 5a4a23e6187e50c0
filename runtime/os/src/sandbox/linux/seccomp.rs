//! Refuses the system calls that lead round the other walls.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::c_int;
use seccompiler::{
    BackendError, BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, apply_filter, sock_filter,
};

use super::{Confinement, Plan, checked, landlock};

const REFUSED: [libc::c_long; 19] = [
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_mount_setattr,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_setns,
    libc::SYS_open_by_handle_at,
    // The user's key rings belong to no namespace of ours.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // A ring opens sockets without a call that this filter would see.
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

const SOCKET_TYPE_MASK: u64 = 0xf;

pub(super) fn restrict(plan: &Plan, has_connector: bool) -> Result<(), Error> {
    let mut rules: BTreeMap<_, _> = REFUSED.into_iter().map(|call| (call, Vec::new())).collect();
    let typing =
        [libc::TIOCSTI, libc::TIOCLINUX].map(|request| rule([(1, SeccompCmpOp::Eq, request as c_int)]));
    rules.insert(libc::SYS_ioctl, typing.into_iter().collect::<Result<_, _>>()?);
    // A command that killed the connector could otherwise answer its own calls.
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    rules.insert(libc::SYS_seccomp, vec![rule([(1, SeccompCmpOp::MaskedEq(listener), listener as c_int)])?]);

    let other_family =
        socket_families(plan, has_connector).into_iter().map(|family| (0, SeccompCmpOp::Ne, family));
    let mut sockets = vec![rule(other_family)?];
    if !landlock::guards_unix_sockets() {
        // Unlike the other kinds, a datagram socket can send to any address without connecting.
        let connected = [libc::SOCK_STREAM, libc::SOCK_SEQPACKET];
        let other_kinds = (0..=SOCKET_TYPE_MASK as c_int).filter(|kind| !connected.contains(kind));
        let refusals = other_kinds.map(|kind| {
            rule([(0, SeccompCmpOp::Eq, libc::AF_UNIX), (1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind)])
        });
        let mut refusals: Vec<_> = refusals.collect::<Result<_, _>>()?;
        sockets.extend(refusals.clone());
        refusals.push(rule([(0, SeccompCmpOp::Ne, libc::AF_UNIX)])?);
        rules.insert(libc::SYS_socketpair, refusals);
    }
    rules.insert(libc::SYS_socket, sockets);

    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
    apply_filter(&[refuse_x32().to_vec(), BpfProgram::try_from(filter)?].concat())
}

/// Makes each such call wait for an answer on the descriptor that is returned. Calls by another
/// architecture's numbers are left to [`restrict`], which refuses them.
pub(super) fn divert(call: libc::c_long) -> io::Result<OwnedFd> {
    let mut program = [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, call as u32),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_USER_NOTIF),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr().cast() };
    // Without the second flag, a signal would restart a call that is already being carried out.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: the program outlives the call, and nothing else owns the new descriptor.
    unsafe {
        let listener =
            checked(libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program))?;
        Ok(OwnedFd::from_raw_fd(listener as c_int))
    }
}

fn socket_families(plan: &Plan, has_connector: bool) -> Vec<c_int> {
    // Programs list the network's interfaces through netlink.
    let mut families = vec![libc::AF_NETLINK];
    if plan.ceiling.network || plan.confinement == Confinement::Namespaces {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    if has_connector || landlock::guards_unix_sockets() {
        families.push(libc::AF_UNIX);
    }
    families
}

/// Matches a call whose arguments, by position, meet all the conditions.
fn rule(
    conditions: impl IntoIterator<Item = (u8, SeccompCmpOp, c_int)>,
) -> Result<SeccompRule, BackendError> {
    let conditions = conditions.into_iter().map(|(argument, comparison, value)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)
    });
    SeccompRule::new(conditions.collect::<Result<_, _>>()?)
}

/// x86-64 offers every call under a second number, with this bit set, which no rule would match.
fn refuse_x32() -> [sock_filter; 3] {
    const X32_BIT: u32 = 0x4000_0000;
    [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}

/// `jf` is how many instructions a failed comparison skips.
fn instruction(code: u32, jf: u8, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf, k }
}
