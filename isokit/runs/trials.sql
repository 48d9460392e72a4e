-- Which trials count, and with which reply and verdict. store.py runs this file.
--
-- It supplies the table `plans`, without their problems. `plan` numbers them in order of time.
-- A `grouping` is one model, task and method, and a `series` is one view of that: see plans.py.

SET enable_progress_bar = false;
SET arrow_large_buffer_size = true;

-- The records of one folder of the store, as far as their checksums hold.
CREATE MACRO records(kind, fields) AS TABLE
SELECT unnest(record) FROM read_json(
    getvariable('files').paths, columns = {record: format('STRUCT({})', fields)}, records = false,
    format = 'newline_delimited', ignore_errors = true, hive_partitioning = false,
    maximum_object_size = getvariable('files').longest_line);


-- 1. What was planned: each problem of each plan, once for each repeat. `entry` numbers these rows,
-- `place` is the problem's position in its plan, and `trial` is the id that plans.py gives.

CREATE TABLE planned AS
SELECT * EXCLUDE (id, id_seed) REPLACE (
           hash(content) AS content, if(getvariable('given').texts, question, NULL) AS question),
       id AS problem, row_number() OVER () AS entry,
       label_digest(kind, coalesce(truth, 'null')) AS label,
       left(sha256(printf('["%s","%s",%d]', id_seed, content, repeat)), 32) AS trial
FROM (SELECT plan, id_seed, repeats, unnest(entries, recursive := true),
             generate_subscripts(entries, 1) - 1 AS place
      FROM records('plans', 'time DOUBLE, model TEXT, task TEXT, view TEXT, entries STRUCT(
          "row" INT, content TEXT, modality TEXT, redrawn BOOL, shown TEXT, pictures INT,
          problem STRUCT(id TEXT, question TEXT, kind TEXT, truth JSON, options TEXT[], meta JSON,
              facts STRUCT(level JSON, size JSON, tolerance JSON, rival_truth JSON)))[]')
      JOIN plans USING (time, model, task, view))
JOIN range((SELECT max(repeats) FROM plans)) AS each(repeat) ON repeat < repeats;


-- 2. Which reply each trial has.

-- A link gives a trial its reply, after the `earlier` ones of its method. One with no reply
-- withdraws the trial, as a run does when the trial's problem or label has changed.
CREATE TABLE any_link AS
SELECT * REPLACE (nullif(reply, '') AS reply)
FROM records('trials', 'trial TEXT, reply TEXT, earlier TEXT[], time DOUBLE');

-- Earlier releases stored broken-off and empty replies as if they had succeeded.
CREATE TABLE call AS
SELECT * REPLACE (
           if(getvariable('given').texts, text, NULL) AS text, model.model AS model,
           CASE WHEN error <> '' THEN error
                WHEN lower(finish_reason) IN getvariable('given').aborted THEN 'broken off'
                WHEN cause = 'empty' AND coalesce(output_tokens, 0) = 0 THEN 'empty' END AS error),
       by_method IS NULL AND (error IS NULL OR input_tokens IS NOT NULL) AS billed
FROM records('replies', 'id TEXT, model STRUCT(model TEXT), role TEXT, text TEXT, error TEXT,
    cause TEXT, finish_reason TEXT, served_by TEXT, images STRUCT(file TEXT, size JSON)[],
    by_method BOOL, batch BOOL, input_tokens DOUBLE, output_tokens DOUBLE, reasoning_tokens DOUBLE,
    cache_write_tokens DOUBLE, cost DOUBLE, seconds DOUBLE');

-- A reply that was imported or fetched twice counts once.
DELETE FROM call WHERE rowid NOT IN (SELECT min(rowid) FROM call GROUP BY id);

-- A trial has its latest link since it was last withdrawn. But a failure never takes the place
-- of a reply, as it might when a later copy is merged in.
CREATE TABLE link AS
SELECT *, (reply IN (SELECT id FROM call WHERE error IS NULL)) IS TRUE AS answered
FROM any_link AS own
ANTI JOIN any_link AS later
    ON later.trial = own.trial AND later.time > own.time AND later.reply IS NULL
QUALIFY row_number() OVER (PARTITION BY trial ORDER BY answered DESC, time DESC) = 1;


-- 3. Which plans stand. Of a grouping's experiments it is the latest that got a reply or, if none
-- did, the latest. A plan that only corrects labels has no say in that.

-- Earlier releases withdrew no trial, so there a plan on other data replaces those before it.
CREATE TABLE standing AS
SELECT *, plan = max(plan) FILTER (NOT corrects) OVER (PARTITION BY series) AS is_latest
FROM plans AS own
ANTI JOIN plans AS later ON later.experiment = own.experiment AND later.plan > own.plan
    AND later.version = '' AND later.data <> own.data
WHERE experiment IN (
    SELECT arg_max(experiment, (
        plan IN (SELECT plan FROM planned JOIN link USING (trial) WHERE answered), plan))
    FROM plans WHERE NOT corrects GROUP BY grouping);


-- 4. What was said of a reply. It holds for as long as the label does.

-- The first release wrote down the trial in place of the label.
CREATE TABLE early_label AS
SELECT DISTINCT trial, label AS early_label FROM planned JOIN plans USING (plan) WHERE version = '';

-- Earlier releases gave 0 to a reply that was unread, cut off or blocked.
CREATE TABLE verdict AS
SELECT * REPLACE (coalesce(label, early_label) AS label),
       score IS NULL OR settled IS FALSE
       OR score = 0 AND decided_by = 'rule' AND answer IS NULL AND (
           status IN ('truncated', 'refused') OR rule IN (
               'empty reply', 'unfinished reasoning', 'broken-off working', 'broken-off boxes',
               'no transcript', 'transcript read in part')) AS has_no_score
FROM records('verdicts', 'trial TEXT, reply TEXT, label TEXT, benchmark TEXT, score DOUBLE,
    answer JSON, status TEXT, decided_by TEXT, rule TEXT, span JSON, settled BOOL, details JSON,
    scorer TEXT, protocol TEXT, box_convention TEXT, tolerance JSON, helper TEXT, time DOUBLE')
LEFT JOIN early_label USING (trial);

-- A flag's subject is a problem with its label. Any other is stored as trial:reply.
CREATE TABLE review AS
SELECT * REPLACE (
    if(kind = 'flag', subject, split_part(subject, ':', 2)) AS subject,
    if(kind = 'flag', '', coalesce(label, early_label)) AS label)
FROM (SELECT *, split_part(subject, ':', 1) AS trial FROM records('reviews',
    'kind TEXT, subject TEXT, label TEXT, score DOUBLE, note TEXT, undone BOOL, source TEXT,
     population TEXT, time DOUBLE'))
LEFT JOIN early_label USING (trial);

-- The last review of a subject stands, unless it is undone.
CREATE VIEW last_review AS
FROM review
QUALIFY time = max(time) OVER (PARTITION BY kind, subject, label) AND undone IS NOT TRUE;


-- 5. Which trials count, each with the last verdict on its reply.

-- The plans that stand add up. A trial counts if it was asked, or if the latest plan has yet to
-- ask it. Of several for one problem, the latest that has a reply counts.
CREATE TABLE chosen AS
WITH candidate AS (
    SELECT *, (answered IS TRUE, plan, entry) AS rank
    FROM planned JOIN standing USING (plan) LEFT JOIN link USING (trial)
    WHERE reply IS NOT NULL OR is_latest AND NOT stops AND coalesce(link.time, 0) < standing.time)
SELECT entry, arg_max(verdict.rowid, verdict.time) AS verdict
FROM candidate AS own
-- Another trial is for the same problem if it shows the same under the same id. In an import and
-- in generated problems, the id is enough.
ANTI JOIN candidate AS other ON other.rank > own.rank
    AND other.series = own.series AND other.repeat = own.repeat AND other.problem = own.problem
    AND (NOT own.is_editable OR other.content = own.content OR other.shown = own.shown)
-- So is one from the same row of the same data, whose picture may have been replaced.
ANTI JOIN candidate AS other ON other.rank > own.rank
    AND other.series = own.series AND other.repeat = own.repeat
    AND other.data = own.data AND other.row = own.row
LEFT JOIN verdict ON verdict.reply = own.reply AND verdict.label = own.label
    AND coalesce(verdict.benchmark, own.benchmark) = own.benchmark
GROUP BY entry;

CREATE VIEW counted AS
FROM chosen JOIN planned USING (entry) JOIN plans USING (plan) LEFT JOIN link USING (trial);

-- Merged shards may use one id for two problems. Each then has its data's digest after the id.
CREATE TABLE clash AS
SELECT DISTINCT task, problem, true AS clashes FROM counted
GROUP BY task, series, problem, repeat HAVING count(*) > 1;

-- Each call of those trials that was paid for.
CREATE VIEW paid_call AS
FROM (SELECT entry, unnest(list_distinct(list_append(earlier, reply))) AS id FROM counted)
JOIN call USING (id) WHERE billed;


-- 6. The result of each. What is not known has no score: a failed call, and a reply that is
-- unread, cut off or blocked. A person's verdict overrules any other.

CREATE VIEW result AS
SELECT t.* EXCLUDE (problem, reply, tolerance),
       if(clashes, problem || '#' || left(data::TEXT, 6), problem) AS problem,
       as_text(coalesce(truth, 'null')) AS truth_text,
       coalesce(t.tolerance, v.tolerance) AS tolerance,
       t.reply AS reply_id, if(answered, text, NULL) AS reply, finish_reason, served_by,
       -- The examples of few_shot come before the problem's own pictures.
       images[if(method LIKE 'few_shot_%', -coalesce(pictures, 1), 1)] AS picture,

       -- Whether it has a reply, and if not, why.
       CASE WHEN t.reply IS NULL THEN 'not_asked'
            WHEN id IS NULL THEN 'lost'
            ELSE cause END AS cause,
       CASE WHEN t.reply IS NULL THEN 'not asked yet'
            WHEN id IS NULL THEN 'its reply is missing from the store, which is damaged'
            ELSE error END AS error,
       answered IS NOT TRUE AS is_failed,

       -- Its score: a person's (o), or else that of the last verdict (v).
       is_failed OR has_no_score IS NOT FALSE AS is_unknown,
       NOT is_failed AND o.score IS NOT NULL AS is_reviewed,
       CASE WHEN is_reviewed THEN o.score WHEN NOT is_unknown THEN v.score END AS score,
       CASE WHEN is_failed THEN 'failed'
            WHEN status IN ('truncated', 'refused') THEN status
            WHEN is_reviewed AND (is_unknown OR o.score > 0) THEN 'answered'
            WHEN is_unknown THEN 'unjudged' ELSE status END AS status,
       CASE WHEN is_reviewed THEN 'person' WHEN NOT is_unknown THEN decided_by END AS decided_by,
       if(is_reviewed, 'overruled', coalesce(rule, '')) AS rule,
       is_reviewed AND (is_unknown OR o.score <> v.score) AS overruled,

       -- A blind review draws from the machine's own verdicts of right or wrong, whatever has
       -- overruled them. Boxes are measured, and not judged.
       if(NOT is_unknown AND t.kind <> 'boxes' AND v.score IN (0, 1), v.score, NULL)
           AS score_machine,
       replace(v.decided_by, 'model', if(v.details.judged IS NULL, 'reader', 'judge')) AS grader,

       -- A reference tool's own files keep the scores that it gives to the unknown.
       CASE WHEN is_reviewed THEN o.score
            WHEN decided_by = 'log' OR protocol = 'reference' OR NOT is_unknown THEN v.score
            END AS tool_score,
       note, answer, span, details, scorer, protocol, helper, box_convention
FROM counted AS t
LEFT JOIN clash USING (task, problem)
LEFT JOIN call ON id = t.reply
LEFT JOIN verdict AS v ON v.rowid = t.verdict
LEFT JOIN last_review AS o ON o.kind = 'overrule' AND subject = t.reply AND o.label = t.label;
