//! Refuses the system calls that lead round the other walls.

use std::collections::BTreeMap;

use libc::c_int;
use seccompiler::{
    BackendError, BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, apply_filter, sock_filter,
};

use super::{Confinement, Plan, landlock};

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

pub(super) fn restrict(plan: &Plan) -> Result<(), Error> {
    let mut rules: BTreeMap<_, _> = REFUSED.into_iter().map(|call| (call, Vec::new())).collect();
    let typing =
        [libc::TIOCSTI, libc::TIOCLINUX].map(|request| rule([(1, SeccompCmpOp::Eq, request as c_int)]));
    rules.insert(libc::SYS_ioctl, typing.into_iter().collect::<Result<_, _>>()?);

    let other_family = socket_families(plan).into_iter().map(|family| (0, SeccompCmpOp::Ne, family));
    rules.insert(libc::SYS_socket, vec![rule(other_family)?]);
    if !landlock::guards_unix_sockets() {
        // Unlike the other kinds, one of a pair of datagram sockets can send to any address.
        let connected = [libc::SOCK_STREAM, libc::SOCK_SEQPACKET];
        let other_kinds = (0..=SOCKET_TYPE_MASK as c_int).filter(|kind| !connected.contains(kind));
        let refusals = other_kinds.map(|kind| rule([(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind)]));
        rules.insert(libc::SYS_socketpair, refusals.collect::<Result<_, _>>()?);
    }

    let refuse = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
    apply_filter(&[refuse_x32().to_vec(), BpfProgram::try_from(filter)?].concat())
}

fn socket_families(plan: &Plan) -> Vec<c_int> {
    // Programs list the network's interfaces through netlink.
    let mut families = vec![libc::AF_NETLINK];
    if plan.ceiling.network || plan.confinement == Confinement::Namespaces {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    }
    if landlock::guards_unix_sockets() {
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
    let instruction = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, X32_BIT),
        instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}
