-- Which trials count, and with which reply and verdict. database.py runs this file.
--
-- It supplies the table `plan`, which has the plans in order of time, without their problems.
-- A `series` is one model, task, method and view, and its `grouping` leaves the view out.
-- `records(kind, columns)` reads the lines of one folder of the store whose checksums hold.

-- Every trial that was ever planned.
CREATE TABLE planned AS
SELECT number AS plan, place, repeat, entry.row, entry.modality, entry.redrawn,
       nullif(entry.shown, '') AS shown, entry.problem.id AS problem, entry.problem.kind,
       entry.problem.truth, entry.problem.meta, unnest(entry.problem.facts),
       len(entry.problem.options) AS options,
       list_position(entry.problem.options, entry.problem.truth ->> '$') AS position,
       if(getvariable('texts'), entry.problem.question, NULL) AS question,
       left(sha256(printf('["%s","%s",%d]', id_seed, entry.content, repeat)), 32) AS trial
FROM (SELECT number, id_seed, repeats, unnest(entries) AS entry,
             generate_subscripts(entries, 1) - 1 AS place
      FROM records('plans', {time: 'DOUBLE', model: 'TEXT', task: 'TEXT', view: 'TEXT', entries:
          'STRUCT("row" INT, content TEXT, modality TEXT, redrawn BOOL, shown TEXT, problem STRUCT(
              id TEXT, question TEXT, kind TEXT, truth JSON, options TEXT[], meta JSON,
              facts STRUCT(level JSON, size JSON, tolerance JSON, rival_truth JSON)))[]'})
      JOIN plan USING (time, model, task, view))
JOIN (SELECT range::INT AS repeat FROM range((SELECT max(repeats) FROM plan))) ON repeat < repeats;

CREATE TABLE label AS
SELECT kind, truth, label_digest(kind, truth) AS label, as_text(truth) AS truth_text
FROM (SELECT DISTINCT kind, coalesce(truth, 'null') AS truth FROM planned);

-- A link gives a trial its reply, after the `earlier` ones of its method. An empty one undoes that.
CREATE TABLE any_link AS
FROM records('trials', {trial: 'TEXT', reply: 'TEXT', earlier: 'TEXT[]', time: 'DOUBLE'});

-- Earlier releases stored broken-off and empty replies as if they had succeeded.
CREATE TABLE call AS
SELECT DISTINCT ON (id) * EXCLUDE (images) REPLACE (
           if(getvariable('texts'), text, NULL) AS text, model.model AS model,
           CASE WHEN error <> '' THEN error
                WHEN list_contains(getvariable('aborted'), lower(finish_reason)) THEN 'broken off'
                WHEN cause = 'empty' AND coalesce(output_tokens, 0) = 0 THEN 'empty' END AS error),
       list_transform(images, lambda image: image.file) AS images, images[1].size AS image_size,
       by_method IS NOT TRUE AND (coalesce(r.error, '') = '' OR input_tokens IS NOT NULL) AS billed
FROM records('replies', {id: 'TEXT', model: 'STRUCT(model TEXT)', role: 'TEXT', text: 'TEXT',
    error: 'TEXT', cause: 'TEXT', finish: 'TEXT', finish_reason: 'TEXT', served_by: 'TEXT',
    images: 'STRUCT(file TEXT, size JSON)[]', by_method: 'BOOL', batch: 'BOOL', time: 'DOUBLE',
    input_tokens: 'DOUBLE', output_tokens: 'DOUBLE', reasoning_tokens: 'DOUBLE',
    cache_write_tokens: 'DOUBLE', cost: 'DOUBLE', seconds: 'DOUBLE'}) AS r
WHERE id IS NOT NULL;

-- A trial has its latest reply. A failure never takes the place of a reply, as it might in a merge.
CREATE TABLE link AS
SELECT link.*, answered FROM (
    SELECT arg_max(link.rowid, (answered AND link.time > coalesce(undone, 0), link.time)) AS rowid,
           bool_or(answered AND link.time > coalesce(undone, 0)) AS answered
    FROM any_link AS link
    LEFT JOIN (SELECT trial, max(time) AS undone FROM any_link WHERE reply = '' GROUP BY trial) USING (trial)
    LEFT JOIN (SELECT id AS reply, error IS NULL AS is_whole FROM call) USING (reply),
    (SELECT coalesce(is_whole, false) AS answered)
    GROUP BY trial) AS latest
JOIN any_link AS link ON link.rowid = latest.rowid
WHERE reply <> '';

-- The latest experiment of each model, task and method stands, unless it got no reply at all.
-- Earlier releases did not say which problems an edit had dropped, so there other data replaces it.
CREATE TABLE standing AS
SELECT *, number = max(number) OVER (PARTITION BY series) AS is_latest FROM plan
WHERE experiment = (
    SELECT arg_max(experiment, (answered, latest)) FROM (
        SELECT grouping, experiment, max(number) AS latest, bool_or(number IN (
                   SELECT DISTINCT plan FROM planned JOIN link USING (trial) WHERE answered)) AS answered
        FROM plan GROUP BY grouping, experiment) AS tried
    WHERE tried.grouping = plan.grouping)
AND NOT EXISTS (
    FROM plan AS later WHERE later.grouping = plan.grouping AND later.experiment = plan.experiment
    AND later.number > plan.number AND later.version = '' AND later.data <> plan.data);

-- The plans of that experiment add up. A problem that was planned again counts once, and one that
-- has changed since does not count. Nor does one that only an earlier plan meant to ask.
CREATE TABLE counted AS
SELECT arg_max(entry, (answered, plan)) AS entry, series, problem, repeat FROM (
    SELECT planned.rowid AS entry, plan, series, problem, repeat, answered IS TRUE AS answered,
           coalesce(shown, first_shown) AS shown
    FROM planned
    JOIN standing ON number = plan
    LEFT JOIN link USING (trial)
    LEFT JOIN (SELECT series, problem, arg_min(shown, plan) AS first_shown
               FROM planned JOIN standing ON number = plan
               WHERE series IN (SELECT series FROM standing WHERE NOT is_latest)
               GROUP BY ALL) USING (series, problem)
    LEFT JOIN (SELECT series, problem, max(number) AS dropped_by
               FROM (SELECT series, number, unnest(dropped) AS problem FROM standing)
               GROUP BY ALL) USING (series, problem)
    WHERE plan >= coalesce(dropped_by, 0) AND (reply IS NOT NULL OR is_latest AND NOT stops))
GROUP BY series, problem, repeat, shown;

-- Merged shards may use one id for two problems. Each then has its data's digest after the id.
CREATE TABLE clash AS
SELECT DISTINCT grouping, problem, true AS clashes FROM (
    SELECT series, problem FROM counted GROUP BY series, problem, repeat HAVING count(*) > 1)
JOIN plan USING (series);

CREATE VIEW labelled AS
SELECT planned.rowid AS entry, planned.*, label, truth_text FROM planned
JOIN label ON label.kind = planned.kind AND label.truth = coalesce(planned.truth, 'null');

-- A verdict is about a reply and a label. The first release wrote down the trial in place of that.
CREATE TABLE verdict AS
SELECT verdict.* REPLACE (coalesce(verdict.label, labelled.label) AS label)
FROM records('verdicts', {trial: 'TEXT', reply: 'TEXT', label: 'TEXT', benchmark: 'TEXT',
    score: 'DOUBLE', answer: 'JSON', status: 'TEXT', decided_by: 'TEXT', rule: 'TEXT', span: 'JSON',
    settled: 'BOOL', details: 'JSON', scorer: 'TEXT', protocol: 'TEXT', box_convention: 'TEXT',
    tolerance: 'JSON', helper: 'TEXT', time: 'DOUBLE'}) AS verdict
LEFT JOIN (SELECT DISTINCT trial, label FROM labelled WHERE getvariable('has_early_plans')) AS labelled
USING (trial);

-- The last review of a subject stands, unless it is undone.
CREATE TABLE review AS
SELECT review.* REPLACE (
    if(review.kind = 'flag', subject, split_part(subject, ':', 2)) AS subject,
    if(review.kind = 'flag', '', coalesce(review.label, labelled.label)) AS label),
    split_part(subject, ':', 1) AS trial
FROM records('reviews', {kind: 'TEXT', subject: 'TEXT', label: 'TEXT', score: 'DOUBLE',
    note: 'TEXT', undone: 'BOOL', time: 'DOUBLE'}) AS review
LEFT JOIN labelled ON labelled.trial = split_part(subject, ':', 1);

CREATE VIEW last_review AS
FROM (SELECT DISTINCT ON (kind, subject, label) * FROM review ORDER BY time DESC) WHERE undone IS NOT TRUE;

-- Each trial that counts, with its reply and the last verdict on that.
CREATE TABLE chosen AS
SELECT entry, any_value(link.rowid) AS link, any_value(label.label) AS label,
       arg_max(verdict.rowid, verdict.time) AS verdict
FROM counted
JOIN labelled AS label USING (entry)
JOIN plan ON number = plan
LEFT JOIN link USING (trial)
LEFT JOIN verdict ON verdict.reply = link.reply AND verdict.label = label.label
    AND coalesce(verdict.benchmark, plan.benchmark) = plan.benchmark
GROUP BY entry;

-- The calls of each of those trials that were paid for.
CREATE VIEW paid_call AS
SELECT entry, call.* FROM (
    SELECT entry, unnest(list_distinct(list_append(earlier, reply))) AS id
    FROM chosen JOIN link ON link.rowid = chosen.link)
JOIN call USING (id) WHERE billed;

-- What is not known has no score: a failed call, and a reply that is unread, cut off or blocked.
-- Earlier releases gave those 0. A verdict that a log or a person gave on a reply stands.
CREATE VIEW result AS
SELECT p.* EXCLUDE (problem, tolerance),
       if(clashes, p.problem || '#' || left(plan.data, 6), p.problem) AS problem,
       link.reply AS reply_id, call.text AS reply, call.finish_reason, call.served_by,
       -- The examples of few_shot come before the problem's own picture.
       call.images[if(method LIKE 'few_shot_%', -1, 1)] AS image, coalesce(call.image_size, size) AS image_size,
       CASE WHEN link.reply IS NULL THEN 'not_asked' WHEN call.id IS NULL THEN 'lost' ELSE call.cause END AS cause,
       CASE WHEN link.reply IS NULL THEN 'not asked yet'
            WHEN call.id IS NULL THEN 'its reply is missing from the store' ELSE call.error END AS error,
       call.id IS NULL OR call.error IS NOT NULL AS is_failed,
       v.score IS NULL OR v.settled IS FALSE OR v.score = 0 AND v.decided_by = 'rule' AND v.answer IS NULL AND (
           v.status IN ('truncated', 'refused') OR v.rule IN (
               'empty reply', 'unfinished reasoning', 'broken-off working', 'broken-off boxes',
               'no transcript', 'transcript read in part'))
           AS is_unknown,
       NOT is_failed AND o.score IS NOT NULL AS is_reviewed,
       CASE WHEN is_failed THEN NULL WHEN is_reviewed THEN o.score WHEN NOT is_unknown THEN v.score END AS score,
       CASE WHEN is_failed THEN 'failed'
            WHEN v.status IN ('truncated', 'refused') THEN v.status
            WHEN is_reviewed THEN if(v.status = 'no_answer' AND o.score = 0, v.status, 'answered')
            WHEN is_unknown THEN 'unjudged' ELSE v.status END AS status,
       CASE WHEN is_reviewed THEN 'person' WHEN NOT (is_failed OR is_unknown) THEN v.decided_by END AS decided_by,
       if(is_reviewed, 'overruled', coalesce(v.rule, '')) AS rule,
       is_reviewed AND (is_unknown OR o.score <> v.score) AS overruled, o.note,
       -- What a reference tool's own files say.
       CASE WHEN is_reviewed THEN o.score
            WHEN v.decided_by = 'log' OR v.protocol = 'reference' OR NOT (is_failed OR is_unknown) THEN v.score END AS tool_score,
       v.answer, v.span, v.details, v.scorer, v.protocol, v.helper, v.box_convention,
       coalesce(p.tolerance, v.tolerance) AS tolerance
FROM chosen
JOIN labelled AS p USING (entry)
JOIN plan ON number = p.plan
LEFT JOIN clash ON clash.grouping = plan.grouping AND clash.problem = p.problem
LEFT JOIN link ON link.rowid = chosen.link
LEFT JOIN call ON call.id = link.reply
LEFT JOIN verdict AS v ON v.rowid = chosen.verdict
LEFT JOIN last_review AS o ON o.kind = 'overrule' AND o.subject = link.reply AND o.label = chosen.label;
