// Package settings is the one table of a batch's settings. The flags, the fields
// of a request, the defaults, the bounds, a batch's identity and what set may
// change are all read from it.
//
// To add a setting, add a field here and run make generate. That writes slicelane.Options,
// client.Request, the options of the Python and JavaScript libraries, and docs/flags.md.
// A field's comment becomes its public Go documentation. The tags are the table's columns:
//
//	json      the field of a request and of the stored batch; with - for _, the flag
//	flag      the flag's name, where that differs
//	help      the flag's help, with its argument in 'quotes'; without one there is no flag
//	section   the heading in the help under which it, and those after it, are listed; in lower case, a help topic
//	default   the value if neither the request nor the job has one
//	min, max  its bounds; a number without a min must be above zero
//	none      a request may turn it off, although the job has a default
//	for       "batch" if no job has a default for it; "line" if client.Request lacks it too
//	choices   the words that it may be, for the libraries' types
//	single    those types also take one string in place of the list
//	steps     which of a flow's it is for: all, first, last, or flow for none; without it, all if set can change it and else the first
//	identity  it changes a batch's result, and so its ID; the number is its turn in the hash
//
// IDs are stored, so an identity's number never changes, and a new one takes the next.
package settings

//go:generate go run ./generate

// Settings are a batch's choices. They are stored with it, so a deploy cannot change them.
type Settings struct {
	// Input is a file, folder or glob, by absolute path or s3:// URL. It is
	// empty when the records are staged or come from the job's source.
	Input string `json:"input,omitempty" identity:"3"`
	// InputVersion pins the version of Input that a trigger named.
	InputVersion string   `json:"input_version,omitempty" identity:"4,version"`
	Command      []string `json:"command,omitempty" identity:"8"`
	// Handler is the absolute path of the file that a local line has named in place of a job.
	Handler string `json:"handler,omitempty" steps:"all" identity:"16"`

	// Output is the file for the output. On a stack it is an s3:// URL. Empty means the batch's folder under results/.
	Output string `json:"out,omitempty" steps:"last" section:"Output" identity:"12" for:"batch" help:"write the output to this 'file' (.jsonl, .csv, .tsv or .parquet; also .gz or .zst); a * gives numbered files"`
	// Rejects is the same for the rejects.
	Rejects string `json:"rejects,omitempty" steps:"flow" for:"batch" help:"write the rejects to this 'file' (.jsonl, .csv or .tsv)"`
	// RawCells leaves CSV cells that a spreadsheet would run as formulas unguarded.
	RawCells bool `json:"raw_cells,omitempty" steps:"last" identity:"13" help:"leave CSV cells that a spreadsheet would run as formulas unguarded"`

	// SliceSize is the most records in a slice, unless one group has more.
	// Zero means 1,000, or fewer to suit Rate. A local convert of 16 MB or more takes 10,000, or 45,000 to Parquet.
	SliceSize int `json:"slice_size,omitempty" section:"Slices" default:"1000" max:"1000000" help:"put at most 'N' records in a slice"`
	// Lot is the number of slices released together. Zero means all: no worker
	// starts until the whole input has been read.
	Lot Lot `json:"lot,omitempty" steps:"all" default:"all" help:"start work each time 'N' slices have been read; with all, only once the whole input has"`
	// GroupBy names a column. Adjacent records with one value in it stay in one
	// slice, in order, and a value that comes back later fails the batch.
	GroupBy string `json:"group_by,omitempty" identity:"9" help:"keep records with the same value of this 'column' in one slice"`
	// Regroup gathers scattered groups instead of failing.
	Regroup bool `json:"regroup,omitempty" identity:"10" none:"yes" help:"gather groups that are scattered over the input"`
	// Limit takes only that many records from the start.
	Limit int64 `json:"limit,omitempty" identity:"11" none:"yes" for:"batch" help:"take only the first 'N' records, as a batch of their own; for a trial, prefer --pause-after"`

	// ID names the columns and parameters that a record's ID is made from, so that it is the same in every batch.
	ID []string `json:"id,omitempty" section:"Repeats" identity:"14" none:"yes" single:"yes" help:"make the ID of each record from the columns or parameters with these 'names'"`
	// Once skips the records that this job has done, in any batch. One whose ID was done with other contents
	// is rejected. Without ID, a record is known by the contents of its file and its place there.
	Once bool `json:"once,omitempty" identity:"15" none:"yes" help:"skip the records that this job has done, in any batch"`
	// Reuse gives a record the result of an earlier call with the same values, parameters and Version, and makes no call for it.
	// It is only for calls without effects, such as lookups and models.
	Reuse bool `json:"reuse,omitempty" steps:"all" none:"yes" help:"take the earlier result of a record that has not changed; only for calls without effects"`
	// Recurring says that each new batch is meant to do its records, even if an earlier one has, as in a payroll.
	Recurring bool `json:"recurring,omitempty" steps:"all" none:"yes" help:"do records again in each new batch, on purpose"`
	// Repeatable is Recurring for a job whose calls are free and harmless. Its batches keep no second copy of their output.
	Repeatable bool `json:"repeatable,omitempty" steps:"all" none:"yes" help:"do records again in each new batch, as the calls are free and harmless"`
	// Version names the job's code. Change it when the same record would give another result. A Go job needs one for Reuse.
	Version string `json:"version,omitempty" steps:"all" help:"'name' the version of the job, in place of a digest of its code"`
	// Depends names files, such as a prompt, whose contents are part of the version.
	Depends []string `json:"depends,omitempty" steps:"all" single:"yes" help:"count these 'files', such as a prompt, in the version of the job"`
	// Serial is "batches" to run one of the job's batches at a time, oldest first. One that fails holds up the
	// rest until it is retried or cancelled. With "records", each record also waits for all those before it,
	// so an outage looks like one bad record, except with sqltx: give such a job enough Attempts to outlast one.
	// At most 2,000 batches can wait, and the wait counts towards a Deadline.
	Serial Serial `json:"serial,omitempty" steps:"all" none:"yes" choices:"batches,records" help:"run 'what' one at a time and in order: the batches of the job, or also their records"`

	// What is expected is no part of the identity, or adding a check to a line would run its records again.

	// ExpectCount fails a batch before any record is released, unless its input has that many records.
	ExpectCount *int `json:"expect_count,omitempty" section:"Checks" min:"0" help:"start nothing unless the input has exactly 'N' records"`
	// ExpectSum fails a batch before any record is released, unless each named column adds up to its amount.
	ExpectSum Sums `json:"expect_sum,omitempty" help:"start nothing unless a column adds up, as 'column=amount'; repeatable"`

	// Sum names columns of amounts, which the summary adds up by outcome. With "amount:currency" it does so for each currency.
	Sum []string `json:"sum,omitempty" section:"Money" single:"yes" help:"add this 'column' up by outcome; as amount:currency, for each value of another; repeatable"`
	// ApproveOver holds a batch until someone other than its submitter approves it, if the records that it
	// has yet to do add up to more in a named column. Amounts count without their sign, and whatever their currency.
	ApproveOver Sums `json:"approve_over,omitempty" help:"wait until another person approves, if what is to be done adds up to more, as 'column=amount'; repeatable"`

	Controls

	// Params gives values to the parameters that the job declares.
	Params map[string]string `json:"params,omitempty" steps:"all" section:"Batch" identity:"7" flag:"param" for:"batch" help:"give the job a parameter, as 'name=value'; repeatable"`
	Staged bool              `json:"staged,omitempty" identity:"2" for:"line" help:"take the records that stage adds under --key"`
	// Key names the batch: the same key is the same batch, even if the input has changed. A staged batch needs one.
	Key string `json:"key,omitempty" steps:"all" identity:"1" for:"batch" help:"give the batch this 'name', such as its month, so that another key is another batch"`

	// Why is kept in the batch's history, as the reason for which it was started.
	Why string `json:"why,omitempty" steps:"flow" for:"batch" help:"keep this 'reason' in the history of the batch"`

	Reading `identity:"6,options"`
	// Keys takes the names of the input's files as the records.
	Keys bool `json:"keys,omitempty" identity:"5" help:"take the names of the files in the input as the records"`
	// Hidden also reads the files of a folder whose names begin with _ or a dot, and that may hold data.
	Hidden bool `json:"hidden,omitempty" identity:"18" none:"yes" help:"also read the files and folders whose names begin with _ or . and that may hold data"`
	// Manifest takes the input for a list of the files to read.
	Manifest bool `json:"manifest,omitempty" identity:"17" none:"yes" help:"read the files that the input lists, as an S3 Inventory, an UNLOAD or a table of bucket,key does"`
}

// Controls are the settings that can be changed while a batch runs.
type Controls struct {
	// Lanes is the most slices that run at once, over all the job's batches.
	// Zero shares the workers with other jobs: locally one lane a core, and at least 2.
	Lanes int `json:"lanes,omitempty" section:"Pace" max:"1000" none:"yes" help:"run at most 'N' slices of the job at once, over all its batches"`
	// Rate is the most records started a second over all lanes and batches, retries included. Zero is no limit.
	// Without Lanes and Concurrency, as many calls run at once as it takes to reach it, up to 30 seconds' worth.
	// After a RetryAfter of 300 ms or more, a lane slows to just under what was accepted, and tries for more half a minute later.
	Rate float64 `json:"rate,omitempty" none:"yes" help:"start at most 'N' records a second, over all lanes"`
	// Concurrency is the number of records, or groups, that a PerRecord job handles at once in each lane. Zero means 1.
	Concurrency int `json:"concurrency,omitempty" default:"1" max:"1000" help:"handle 'N' records at once within a lane"`
	// Quota is the most by which each named total may grow in a second, over all lanes: see [AddTotal].
	// A name such as "tokens/m" or "tokens/h" gives the amount for a minute or an hour, which is spread evenly over that time.
	// A call's amount is known only afterwards, so the engine assumes the average and then corrects it.
	// Without Lanes and Concurrency, up to 64 calls run at once in each lane.
	Quota Quotas `json:"quota,omitempty" none:"yes" help:"let a total grow by at most N a second, as 'total=N', or by N/m a minute or N/h an hour; repeatable"`
	// Budget pauses a batch when a named total reaches its amount. It may overshoot by three seconds' work.
	// After 20 calls that add nothing to the total of a budget or a quota, not even 0, the batch pauses, as the name may be mistyped.
	Budget Amounts `json:"budget,omitempty" steps:"flow" section:"Limits" none:"yes" help:"pause when a total reaches N, as 'total=N'; repeatable"`
	// Attempts is how often a record, or the slice of a PerSlice job, may fail before it is given up. Zero means 3.
	// With 1 no record is handed to the job twice, even after a crash, unless an operator retries the batch.
	Attempts int `json:"attempts,omitempty" section:"Failures" default:"3" max:"100" help:"try a record, or the slice of a per-slice job, 'N' times; 1 never starts one twice"`
	// OnFailure says what becomes of a record that is out of attempts. With "fail", or empty, it stays
	// unprocessed and the batch fails once the others are through. With "reject" it becomes a reject,
	// and the slice of a PerSlice job is halved until that record stands alone.
	OnFailure OnFailure `json:"on_failure,omitempty" default:"fail" choices:"fail,reject" help:"take this 'action' when a record is out of attempts: fail the batch, or reject the record"`
	// Outage is how long a batch in which every call fails waits before it fails. Zero means 10 minutes.
	Outage Duration `json:"outage,omitempty" default:"10m" max:"24h" help:"while every call fails, keep trying for this 'time' before the batch fails"`
	// Backoff is the wait before the second attempt, and doubles after that. Zero means 2 seconds.
	Backoff Duration `json:"backoff,omitempty" default:"2s" max:"15m" help:"wait this 'time' before the second attempt"`
	// SliceTimeout bounds one attempt. Zero means 5 minutes, or the most that a stack allows if that is less.
	// A PerRecord slice that nears it goes on with a new timeout and uses no attempt, so only one call has to fit.
	SliceTimeout Duration `json:"slice_timeout,omitempty" default:"5m" min:"1ms" help:"cut off a call, or the slice of a per-slice job, after this 'time'"`
	// MaxRejects fails a batch with more rejects: a count ("0", "50") or a share ("2.5%"). Empty is no limit.
	MaxRejects RejectLimit `json:"max_rejects,omitempty" section:"Limits" none:"yes" help:"fail past this 'limit': a count, or a share such as 2%"`
	// Deadline fails a batch that has not ended this long after it was started or retried. Zero is none.
	Deadline Duration `json:"deadline,omitempty" steps:"flow" none:"yes" help:"fail if the batch has not ended after this 'time'"`
	// PauseAfter pauses a batch after that many records. With new(0), it is sliced and checked and then waits for resume.
	PauseAfter *int `json:"pause_after,omitempty" steps:"first" min:"0" none:"yes" help:"pause after the first 'N' records; with 0, check the input and wait for resume"`
	// Keep is how long a batch is kept, and a result for Reuse after its last use. Zero means 30 days.
	// Once remembers a record for 400 days, or for Keep if that is longer.
	Keep Duration `json:"keep,omitempty" min:"1s" max:"3650d" none:"yes" help:"keep the batch and its results for this 'time', such as 730d"`
}

// Reading overrides what would otherwise be detected in the input. Package detect checks and applies it.
// The identity is this struct's JSON, so a new field comes last.
type Reading struct {
	// Format overrides the format that is detected in each file.
	Format string `json:"format,omitempty" section:"Input" help:"read the input in this 'format', whatever its name says"`
	// Delimiter overrides the character that is detected between fields.
	Delimiter string `json:"delimiter,omitempty" help:"split fields at this 'character'"`
	// Encoding overrides the text encoding that is detected.
	Encoding string `json:"encoding,omitempty" help:"read text in this 'encoding', such as windows-1252"`
	// SkipLines overrides the number of lines that is detected above the header.
	SkipLines *int `json:"skip_lines,omitempty" min:"0" help:"skip 'N' lines above the header"`
	// Trailer is the number of lines at the end of each file that are not records. Blank ones do not count.
	Trailer int `json:"trailer,omitempty" max:"100" none:"yes" help:"take the last 'N' lines of each file for a trailer, and not for records"`
	// Columns names the columns of an input that has no header.
	Columns []string `json:"columns,omitempty" help:"the 'names' of the columns, for an input with no header"`
	// Dates says how to read a date like 03/04/2026: "dmy" or "mdy". Empty leaves that to the column's first rows. "excel" reads numbers as days.
	Dates string `json:"dates,omitempty" choices:"dmy,mdy,excel" help:"read 03/04/2026 in this 'order': dmy or mdy; with excel, read 46347 as a date"`
	// Decimal says how to read a number like 1,234: the decimal mark is a "point" or a "comma". Empty rejects it.
	Decimal string `json:"decimal,omitempty" choices:"point,comma" help:"read numbers with this decimal 'mark': point or comma"`
	// Dialect names a table's writer: "csv", "plain", "postgres", "mysql", "redshift" or "spark".
	Dialect string `json:"dialect,omitempty" none:"yes" choices:"csv,plain,postgres,mysql,redshift,spark" help:"read a table as this 'writer' quotes and escapes: csv, plain, postgres, mysql, redshift or spark"`
	// Widths describes fixed-width records, a column each: "account:10", or with two implied decimals "amount:9.2".
	Widths []string `json:"widths,omitempty" none:"yes" help:"read fixed-width 'columns', as in account:10,_:2,amount:9.2"`
	// Records is the JSON pointer to an array that holds the records.
	Records string `json:"records,omitempty" none:"yes" help:"take the records from the JSON array at this 'pointer', such as /Records"`
	// Sheet names the sheet of a workbook that holds the records.
	Sheet string `json:"sheet,omitempty" none:"yes" help:"read the sheet of a workbook that has this 'name'"`
}
