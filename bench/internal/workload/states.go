package workload

var states = []Workload{}
