package bench_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/bench/internal/workload"
)

func everyWorkload() []workload.Workload {
	all := workload.All()
	for _, r := range workload.Ratios() {
		all = append(all, r.Workload)
	}
	return all
}

func TestWorkloadsGiveTheRightResults(t *testing.T) {
	for _, w := range everyWorkload() {
		t.Run(w.Name, func(t *testing.T) {
			for _, n := range []int{1, 300} {
				require.NoError(t, w.Setup(n).Try())
			}
		})
	}
}

func BenchmarkWorkloads(b *testing.B) {
	floor := workload.NewStopwatch(workload.Floor, workload.Standard)
	for _, w := range everyWorkload() {
		for _, n := range []int{1, 1000, workload.Standard, 1_000_000} {
			if w.Size == 1 && n > 1 {
				break
			}
			b.Run(fmt.Sprintf("%s/%d", w.Name, n), func(b *testing.B) {
				subject := workload.NewStopwatch(w.Setup, n)
				var spent, base float64
				for b.Loop() {
					spent += subject.Sample()
					base += floor.Sample()
				}
				require.NoError(b, subject.Check())
				b.ReportMetric(spent/float64(b.N), "ns/op")
				b.ReportMetric(spent/base, "floor-rows")
			})
		}
	}
}
