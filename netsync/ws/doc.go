// Package ws carries netsync over WebSocket.
//
//   - Accept clients: [Handler].
//   - Connect, natively or from a browser under js/wasm: [Dialer].
//   - Trust a private certificate or use a proxy: DialerWith, natively.
//
// WebSocket runs over TCP, so a lost packet delays all that follows it.
package ws
