import pytest
from marked_notes import tag


def past(marked, **settings):
    return " ".join(
        found["text"] for found in tag(marked, fields=("historical",), **settings)[0] if found["historical"]
    )


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("现病史：10年前行⟦胃切除术⟧。既往史：〖高血压〗，服«卡托普利»。查体：‹啰音›", "高血压 卡托普利"),
        ("既往史：〖肝炎〗。查体T36.5℃，‹啰音›", "肝炎"),
        ("家族史：母亲患〖糖尿病〗", "糖尿病"),
        (
            "因{胸痛}入院。既往〖高血压〗，现服«卡托普利»。2010年行⟦阑尾切除术⟧。双肺‹啰音›",
            "高血压 卡托普利 阑尾切除术",
        ),
        ("既往有〖肝炎〗，3天前出现{发热}", "肝炎"),
        ("既往有〖肝炎〗，现{头晕}", "肝炎"),
        ("既往有〖肝炎〗，本次因〖肺炎〗入院", "肝炎"),
        ("{头晕}3天，有〖高血压〗病史10年，口服«氨氯地平»", "高血压 氨氯地平"),
        ("诊断：1.〖胃炎〗2.⟦胆囊切除术⟧史", "胆囊切除术"),
        ("结合〖肺癌〗病史，考虑〖脑转移〗", "肺癌"),
        ("否认〖糖尿病〗，否认{胸痛}，对«青霉素»过敏", "糖尿病 青霉素"),
        ("10年前因〖阑尾炎〗行⟦阑尾切除术⟧。〖糖尿病〗8年。", "阑尾炎 阑尾切除术 糖尿病"),
        ("10年前出现{咳嗽}，曾于外院查⟪CT⟫", ""),
        ("〖糖尿病〗10年，加重1周", ""),
        ("‹结节›较既往增大，伴‹积液›", ""),
        ("停用«华法林»、«胺碘酮»改用«利伐沙班»", "华法林 胺碘酮"),
        ("口服«二甲双胍»，加«阿卡波糖»，已自行停药", "阿卡波糖"),
        ("«阿司匹林»（已停用）、«氯吡格雷»", "阿司匹林"),
        ("将«华法林»改为«利伐沙班»，«美托洛尔»改为25mg", "华法林"),
        ("未停用«阿司匹林»，必要时停«氯吡格雷»，«华法林»不可停药", ""),
        ("出院医嘱：«头孢克肟»服用1周后停药", ""),
    ],
)
def test_what_is_history(marked, expected):
    assert past(marked) == expected


def test_a_column_and_a_users_words(tmp_path):
    assert past("〖肝炎〗", headings=["既往史"]) == "肝炎"
    path = tmp_path / "cues.toml"
    path.write_text('[history]\nopens = ["PMH"]', encoding="utf-8")
    assert past("pmh 〖肝炎〗", cues=path) == "肝炎"
