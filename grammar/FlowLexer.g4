lexer grammar FlowLexer;

channels { COMMENTS }

// These begin a statement or are literals, so they cannot name a variable.
ASSERT   : 'assert';
CONTINUE : 'continue';
DECIDE   : 'decide';
EXIT     : 'exit';
FAIL     : 'fail';
FOR      : 'for';
IF       : 'if';
LET      : 'let';
MATCH    : 'match';
MOCK     : 'mock';
PARALLEL : 'parallel';
REPEAT   : 'repeat';
RETURN   : 'return';
SLEEP    : 'sleep';
STEP     : 'step';
YIELD    : 'yield';
TRUE     : 'true';
FALSE    : 'false';
NOTHING  : 'null';

// These are keywords only in their place.
ACTION     : 'action';
AGENT      : 'agent';
APPROVE    : 'approve';
AS         : 'as';
AT         : 'at';
BOARDROOM  : 'boardroom';
BY         : 'by';
CALLS      : 'calls';
CONST      : 'const';
CONTRACT   : 'contract';
ELSE       : 'else';
EXITS      : 'exits';
FAILS      : 'fails';
FLOW       : 'flow';
FUNCTION   : 'function';
IMPORT     : 'import';
IN         : 'in';
LIMIT      : 'limit';
ON         : 'on';
OUTCOMES   : 'outcomes';
PROMISE    : 'promise';
PROMPT     : 'prompt';
READ       : 'read';
RETRY      : 'retry';
SKILL      : 'skill';
TEST       : 'test';
TIMEOUT    : 'timeout';
TRIGGER    : 'trigger';
TYPE       : 'type';
UNATTENDED : 'unattended';
UNDO       : 'undo';
UNTRUSTED  : 'untrusted';
VIA        : 'via';
WHEN       : 'when';
WRITE      : 'write';

NAME     : [A-Za-z_] [A-Za-z0-9_]*;
DURATION : DIGITS ('ms' | 's' | 'm' | 'h' | 'd');
INTEGER  : DIGITS;
DECIMAL  : DIGITS ('.' DIGITS)? ([eE] [+-]? [0-9]+)?;
// Such as 5min or 1.5h: one token, so that it gets one message.
BAD_NUMBER : DIGITS ('.' DIGITS)? [A-Za-z_] [A-Za-z0-9_]*;
fragment DIGITS : [0-9]+ ('_' [0-9]+)*;

BLOCK_OPEN : '"""' -> pushMode(TEXT_BLOCK);
QUOTE_OPEN : '"' -> pushMode(TEXT_LINE);

// Every brace pushes a mode, so that the one closing `${` finds its way back into the string.
LBRACE   : '{' -> pushMode(DEFAULT_MODE);
RBRACE   : '}' -> popMode;
LPAREN   : '(';
RPAREN   : ')';
LBRACKET : '[';
RBRACKET : ']';

ARROW     : '->';
FAT_ARROW : '=>';
ELLIPSIS  : '...';
MAYBE_DOT : '?.';
FALLBACK  : '??';
EQ        : '==';
NE        : '!=';
LE        : '<=';
GE        : '>=';
AND       : '&&';
OR        : '||';
LT        : '<';
GT        : '>';
ASSIGN    : '=';
NOT       : '!';
PIPE      : '|';
PLUS      : '+';
MINUS     : '-';
STAR      : '*';
SLASH     : '/';
PERCENT   : '%';
QUESTION  : '?';
COLON     : ':';
COMMA     : ',';
DOT       : '.';

COMMENT : '//' ~[\r\n]* -> channel(COMMENTS);
// With the no-break space of pasted text, and the byte order mark of joined files.
SPACE   : [ \t\r\n\u00A0\uFEFF]+ -> skip;
STRAY   : .;

mode TEXT_LINE;
QUOTE_CLOSE : '"' -> popMode;
HOLE_OPEN   : '${' -> pushMode(DEFAULT_MODE);
TEXT        : (~["\\$\r\n] | '\\' ~[\r\n])+ | [$\\];
UNCLOSED    : [\r\n] -> popMode;

mode TEXT_BLOCK;
BLOCK_CLOSE : '"""' -> popMode;
BLOCK_HOLE  : '${' -> type(HOLE_OPEN), pushMode(DEFAULT_MODE);
BLOCK_TEXT  : ((~["\\$] | '\\' .)+ | ["$\\]) -> type(TEXT);
