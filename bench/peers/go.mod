module github.com/orrery/orrery/bench/peers

go 1.26.0

require (
	github.com/mlange-42/ark v0.8.3
	github.com/orrery/orrery v0.0.0
	github.com/stretchr/testify v1.12.1
	github.com/yohamta/donburi v1.15.7
)

require (
	github.com/fxamacker/cbor/v2 v2.10.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
)

replace github.com/orrery/orrery => ../..
