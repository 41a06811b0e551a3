from gateway.secrecy import excerpt, hide, names_a_secret


def test_a_secret_that_a_cut_goes_through_leaves_no_part():
    assert hide("the key is lirio-del-v", ["lirio-del-valle"], is_cut=True) == "the key is [secret]"
    assert excerpt("card 4111 1111 1111 1111", 19) == "card [redacted]"


def test_only_the_last_word_of_a_name_makes_it_a_secrets():
    names = ["newPassword", "PGPASSWORD", "x-api-key", "pin", "password_age", "bypass", "key", "input_tokens"]

    assert [name for name in names if names_a_secret(name)] == names[:4]
