//! Where a contained program may connect: the grants, the gate that applies them, and the proxy in front of the gate.

mod egress;
mod gate;
mod hosts;
mod loopback;

pub(crate) use egress::Egress;
#[cfg_attr(not(target_os = "linux"), allow(unused_imports))]
pub(crate) use gate::{Closed, Gate};
pub use gate::{Gatekeeper, Refusal};
pub use hosts::{Destination, HostList, check_host};
