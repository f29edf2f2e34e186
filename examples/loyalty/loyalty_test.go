package loyalty

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/google/go-cmp/cmp"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/dynamotx"
	"github.com/slicelane/slicelane/slicelanetest"
)

func TestOneWriteForEachMember(t *testing.T) {
	purchases := []Purchase{{"ann", decimal.NewFromInt(5)}, {"bo", decimal.NewFromInt(1)}, {"", decimal.NewFromInt(9)}, {"ann", decimal.NewFromInt(2)}}

	job, writes := dynamotx.Capture(Job)
	result := slicelanetest.Run[struct{}](t, job, purchases, slicelanetest.Param("table", "members"))

	got := map[string][]string{}
	for _, w := range writes() {
		member := w.Update.Key["id"].(*types.AttributeValueMemberS).Value
		got[member] = append(got[member], w.Update.ExpressionAttributeValues[":n"].(*types.AttributeValueMemberN).Value)
	}
	if diff := cmp.Diff(map[string][]string{"ann": {"7"}, "bo": {"1"}}, got); diff != "" || len(result.Rejects) != 1 {
		t.Errorf("%+v, and writes (-want +got):\n%s", result.Summary, diff)
	}
}
