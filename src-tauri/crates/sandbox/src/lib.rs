//! Containment of a server and its descendants.
