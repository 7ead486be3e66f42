from tests.validator.examples import Example

COUNTDOWN = Example(
    "0.80",
    """input n INT32[]; input x INT32[2]; input step INT32[2]
    i INT32[], y INT32[2] = WHILE_LOOP n x | WhileLoop cond_branch=test body_branch=body; output y
    block test; input a INT32[]; input b INT32[2]; const zero INT32[] 0
    go BOOL[] = GREATER a zero; output go
    block body; input c INT32[]; input d INT32[2]; const one INT32[] 1
    e INT32[] = SUB c one; f INT32[2] = ADD d step; output e f""",
)
TOTAL = Example(
    "0.80",
    """input x FP32[2]; variable total FP32[2] 10; before FP32[2] = IDENTITY total
    after FP32[2] = ADD before x; total = IDENTITY after; output before""",
)
CUSTOM = Example(
    "0.80",
    """input x INT8[2]
    y INT8[2] = CUSTOM x | Custom operator_name=offset implementation_attrs=INT8(3); output y""",
)
