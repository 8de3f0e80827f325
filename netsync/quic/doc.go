// Package quic carries netsync over QUIC, where a lost packet delays no later state.
//
//   - Accept clients: [Listen], or [ListenOn] with a socket of your own.
//   - Connect: [Dialer].
//   - Get a certificate for development and tests: [SelfSigned].
//
// The handshake, events and acknowledgements share one ordered stream. Each
// state has a stream of its own, which is cancelled once four newer ones are sent.
// Unreliable events are datagrams.
package quic
